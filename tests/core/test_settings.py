from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cleanplate.core.errors import CleanplateError
from cleanplate.core.settings import Settings
from cleanplate.core.settings_file import load_settings, save_settings
from cleanplate.core.values import Region

NAMES = [field.name for field in fields(Settings)]
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def rising_pairs(high):
    return st.lists(st.floats(0, high), min_size=2, max_size=2, unique=True).map(sorted)


names = st.text(st.characters(codec="utf-8", exclude_characters="\0/"), min_size=1, max_size=8)
images = names.map(lambda name: Path.cwd() / f"{name}a.png")
regions = st.builds(lambda x, y: Region(x[0], y[0], x[1], y[1]), rising_pairs(1), rising_pairs(1))
valid_settings = st.builds(
    lambda times, background, **rest: Settings(start=times[0], end=times[1], **background, **rest),
    times=st.just([None, None]) | rising_pairs(1e5),
    background=st.fixed_dictionaries({"background_image": st.none() | images})
    | st.fixed_dictionaries({"background_stretch": rising_pairs(1e5)}),
    sensitivity=st.floats(0, 100),
    smallest_object=st.integers(0, 500),
    edge_softness=st.floats(0, 20),
    keep_shadows=st.booleans(),
    ignored_regions=st.lists(regions, max_size=3),
    steadying=st.booleans(),
    rank=st.none() | st.integers(1, 32),
    frame_rate=st.none() | st.floats(0.001, 1000),
    solver_size=st.integers(16, 256),
    quality=st.sampled_from(["draft", "standard", "best"]),
    backdrop=st.sampled_from(["blur", "green", "#00b140"]) | images,
)
any_values = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=6) | st.dates(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(names, inner, max_size=2),
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("settings") / "mine.toml"


@seeded
@given(chosen=valid_settings)
def test_settings_come_back_as_they_were_saved(path, chosen):
    save_settings(chosen, path)
    assert load_settings(path) == chosen
    assert path.read_text("utf-8").startswith("version = 1\n")


@pytest.mark.parametrize("name", NAMES)
@settings(seeded, max_examples=25)
@given(value=any_values)
def test_any_value_is_taken_or_refused_by_name(name, value):
    try:
        hash(Settings(**{name: value}))
    except CleanplateError as error:
        assert name in str(error)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensitivty = 60", "'sensitivty' is not a setting; did you mean sensitivity"),
        ("[matte]\nrank = 1", "'matte' is not a setting"),
        ("sensitivity = 160", "sensitivity must be a number from 0 to 100, not 160"),
        ("sensitivity = nan", "sensitivity must be"),
        ("sensitivity = true", "sensitivity must be"),
        ("frame_rate = '1/0'", "frame_rate must be a number of frames a second"),
        ("rank = 1.5", "rank must be a whole number"),
        ('steadying = "no"', "steadying must be true or false, not 'no'"),
        ('quality = "high"', "quality must be draft, standard or best"),
        ("quality = best\nrank = 1", "'quality = best' is not valid TOML"),
        ('backdrop = "gren"', "backdrop must be"),
        ('backdrop = "C:\\photos\\a.png"', "single quotes"),
        ("ignored_regions = [[0, 0, 640, 40]]", "ignored_regions: .*right must be a share"),
        ("ignored_regions = [[0.5, 0, 0.2, 1]]", "left before right"),
        ("start = 5\nend = 2", r"end \(2\) must be after start \(5\)"),
        ("", "empty"),
        ("version = 2", "version is 2"),
    ],
)
def test_a_mistake_in_the_file_is_named(path, text, message):
    path.write_text(text)
    with pytest.raises(CleanplateError, match=rf"mine\.toml: .*{message}"):
        load_settings(path)


def test_a_file_as_windows_saves_it_is_read_with_paths_from_its_folder(path):
    path.write_bytes('\ufeffstart = "1:30.5"\r\nbackground_image = "vidé.png"\r\n'.encode())
    assert load_settings(path) == Settings(start=90.5, background_image=path.with_name("vidé.png"))


def test_python_may_pass_lists_text_and_numpy_numbers():
    loose = Settings(
        ignored_regions=[[0, 0, 1, 0.5]], background_image="a.png", rank=np.int64(2), end="1:00:00"
    )
    assert loose == Settings(
        ignored_regions=(Region(0, 0, 1, 0.5),), background_image=Path("a.png"), rank=2, end=3600
    )


def test_only_the_model_needs_a_new_solve():
    assert Settings().needs_new_solve(Settings(steadying=False))
    assert not Settings().needs_new_solve(Settings(sensitivity=80, quality="best"))
