import pytest
from pydantic import create_model

from orchestrator.grid.schema import Settings
from preprocess.ingest.sources import Source
from preprocess.readers.base import Reading
from preprocess.readers.registry import reading_options
from results_store.storage.frozen import FROZEN, as_recorded
from results_store.storage.step import changed
from trainables.settings import DecodeSettings, TrainSettings


def with_default(form, **defaults):
    fields = {name: (type(value), value) for name, value in defaults.items()}
    return create_model("Later", __base__=form, **fields)


@pytest.mark.parametrize("section", [name for name in Settings.model_fields if name != "resources"])
def test_every_setting_has_a_frozen_value(section):
    form = type(getattr(Settings(), section))
    assert FROZEN[form.__name__].keys() == form.model_fields.keys()


def test_a_new_default_is_another_model_and_the_old_value_is_the_old_one():
    later = with_default(TrainSettings, lr=5e-4)
    assert changed(later()) == {"lr": 5e-4}
    assert changed(later(lr=3e-5)) == {}


def test_a_setting_without_a_frozen_value_always_counts():
    assert changed(with_default(TrainSettings, clip=0.0)()) == {"clip": 0.0}


def test_a_record_is_read_with_the_values_of_its_time():
    assert as_recorded(with_default(DecodeSettings, beam=4), {}).beam == 5


def test_a_sources_keys_are_frozen_too():
    source = with_default(Source, encoding="utf-16")(source="a", target="b")
    assert reading_options(Reading(source, ("hi", "en"), "train")) == {"encoding": "utf-16"}
