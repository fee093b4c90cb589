import re
import subprocess
from pathlib import Path
from typing import get_args

from uncrowd.messages.lists import ListOptions
from uncrowd.scoring.scorer import Evidence
from uncrowd.serving.reasons import TEXTS

DOCS = Path(__file__).parents[2] / "docs"


def test_the_integration_pages_examples_run_in_order(service):
    page = (DOCS / "integration.md").read_text().replace("http://127.0.0.1:8000", service.url)
    examples, names = re.findall(r"```(python|sh)\n(.*?)```", page, re.DOTALL), {}
    assert len(examples) == page.count("```") / 2
    for language, code in examples:
        if language == "python":
            exec(code, names)
        else:
            assert subprocess.run(code, shell=True, capture_output=True).returncode == 0


def test_every_option_and_every_kind_of_reason_is_in_the_reference():
    reference = (DOCS / "api.md").read_text()
    assert set(get_args(Evidence)) <= set(TEXTS)
    assert [name for name in (*ListOptions.model_fields, *TEXTS) if f"`{name}" not in reference] == []
