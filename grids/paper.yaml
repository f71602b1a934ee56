# The whole paper: Tables 1 to 4, and Figures 2, 4, 6 and 7.
extends: table4.yaml

experiments:
  switching:  # Figure 6, whose text and caption name different sizes
    kind: script_switch
    parent: multilingual
    where: {script: original, vocab: [8k, 16k], temperature: 1.5}
    into: {gu: devanagari, hi: gujarati, ne: gujarati}
    grid: {share: [0, 0.1, 0.2, 0.3, 0.4, 0.5]}
  embeddings:  # Table 3, of bare pieces and not word-initial ones, and Figure 4, which is also said to be at T=1
    kind: embeddings
    parent: multilingual
    where: {script: original, vocab: 16k, temperature: 1.5}
    scripts: [gujarati, devanagari]
    tokens: [प, म, द, क, फ]
