import pytest

from lib.inputs.case.load import load_case
from lib.inputs.fetch import web
from lib.inputs.prepare import MANIFEST, prepare_inputs
from lib.store.output import read_json
from tests.sources.server import Server


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Stands for every host, here and in each process that a test starts."""
    loopback = Server()
    for name, value in loopback.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("URBAN_THRESHOLDS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(web, "BACKOFF", 0.001)
    yield loopback
    loopback.close()
    assert not loopback.escaped


@pytest.fixture
def case_file(tmp_path):
    def write(text):
        (path := tmp_path / "case.yml").write_text(f"title: Test\n{text}", encoding="utf-8")
        return str(path)

    return write


@pytest.fixture
def prepared(case_file, tmp_path):
    """A study's fetched block. `prepared.manifest` and `prepared.told` are the last call's."""

    def prepare(study, text):
        folder, prepare.told = tmp_path / "inputs", []
        case = load_case(case_file(text))
        inputs = prepare_inputs(case, study, folder, False, prepare.told.append)
        prepare.manifest = read_json(folder / MANIFEST)
        return inputs

    return prepare
