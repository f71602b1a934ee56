"""The data steps of pretrained models. They import transformers only once they are made."""
