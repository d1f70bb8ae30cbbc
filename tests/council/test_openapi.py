import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator, ValidationError


def test_the_published_schema_is_current(pytestconfig):
    script = pytestconfig.rootpath / "scripts" / "council_openapi.py"
    result = subprocess.run([sys.executable, script, "--check"], capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_real_response_fits_the_published_schema(keywords_only, brain, pytestconfig):
    document = json.loads((pytestconfig.rootpath / "docs/council-v1.openapi.json").read_text(encoding="utf-8"))
    content = document["paths"]["/council_discuss"]["post"]["responses"]["200"]["content"]
    validator = Draft202012Validator(content["application/json"]["schema"] | {"components": document["components"]})
    response = brain.council("Should we split the monolith?", host=True, interactive=False).model_dump(mode="json")
    validator.validate(response)
    with pytest.raises(ValidationError):
        validator.validate(response | {"schema_version": "v2"})
