import pytest
import yaml

from causalneuro import InputError
from causalneuro.config import Config, Section, check_config, read_config
from causalneuro.pipeline.launch import workflow_root

DOCUMENTED = workflow_root() / "config/config.yaml"


def test_the_documented_config_has_every_setting_at_its_default():
    documented = yaml.safe_load(DOCUMENTED.read_text())
    assert read_config(DOCUMENTED, {}) == Config()
    assert list(documented) == list(Config.model_fields)
    for name, section in Config():
        if isinstance(section, Section):
            assert list(documented[name]) == list(type(section).model_fields)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"enviroment": "run"}, "Did you mean 'environment'"),
        ({"eeg": {"windwo": 1}}, "Did you mean 'eeg.window'"),
        ({"atlas": "a.nii"}, "Did you mean 'fmri.atlas'"),
        ({"alpha": 5}, "`alpha` is 5"),
        ({"eeg": {"bands": {"alpha": [13, 8]}}}, "lower edge"),
    ],
)
def test_mistakes_are_refused_with_a_suggestion(settings, message):
    with pytest.raises(InputError, match=message):
        check_config(settings)


def test_options_override_the_file_and_labels_keep_their_zeros(tmp_path):
    (tmp_path / "c.yaml").write_text("include: {subject: [010, 08]}\nfmri:\n  tr: 3\n  high_pass: null\neeg:\n")
    config = read_config(tmp_path / "c.yaml", {"fmri.tr": 2.0, "target": None})
    assert (config.include, config.fmri.tr, config.fmri.high_pass) == ({"subject": ["010", "08"]}, 2, None)
