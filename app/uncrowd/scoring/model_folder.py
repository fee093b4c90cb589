"""Reading the folder that `uncrowd train` writes."""

from hashlib import sha256
from pathlib import Path

import orjson

from uncrowd.errors import BadInput
from uncrowd.scoring.packing import check_format, load_scorer
from uncrowd.scoring.scorer import Scorer

MANIFEST = "model.json"
ARRAYS = "scorer.npz"


def load_model(folder: Path) -> Scorer:
    try:
        manifest = orjson.loads((folder / MANIFEST).read_bytes())
        check_format(manifest["format"])
        packed = (folder / ARRAYS).read_bytes()
        if sha256(packed).hexdigest() != manifest["sha256"]:
            raise BadInput(f"the model is damaged: {ARRAYS} does not match the checksum in {MANIFEST}")
        return load_scorer(packed)
    except BadInput as error:
        raise BadInput(f"{folder}: {error}") from error
    except OSError as error:
        raise BadInput(f"{folder} is not a model folder: {error.filename}: {error.strerror}") from error
    except (orjson.JSONDecodeError, KeyError, TypeError) as error:
        raise BadInput(f"{folder}: the model is damaged: {MANIFEST} cannot be read") from error
