import re
from pathlib import Path

import causalneuro as cn

ROOT = Path(__file__).parents[1]


def test_the_examples_run_and_every_public_name_is_documented():
    page = (ROOT / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 5
    exec("\n".join(examples), {})
    assert [name for name in cn.__all__ if name not in page] == []
