import io
import tarfile

import pytest

from tests.runner.toys import TOOL, Toy


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


@pytest.fixture(scope="session")
def toy_image(docker):
    recipe = f'FROM {docker.base_image()}\nCOPY toy.py /\nENTRYPOINT ["python3", "/toy.py"]\n'
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name, content in (("Dockerfile", recipe.encode()), ("toy.py", TOOL.read_bytes())):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    context.seek(0)
    tag = "multiref-compass-tests/toy"
    docker.client.images.build(fileobj=context, custom_context=True, tag=tag, rm=True)
    return tag


@pytest.fixture
def contained_toy(tmp_path, toy_image):
    return Toy(tmp_path, {"image": toy_image}, "docker")


@pytest.fixture(
    params=["toy", pytest.param("contained_toy", marks=pytest.mark.tools)],
    ids=["process", "container"],
)
def any_toy(request):
    return request.getfixturevalue(request.param)
