"""The output of the step `face_identity`: whose face is where, and when."""

from pydantic import BaseModel, ConfigDict


class SeenFace(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    time: float  # seconds from the first frame
    box: tuple[float, float, float, float]  # left, top, right, bottom; from 0 to 1
    reference: str  # such as "@Image1"; empty for a stranger


class Identities(BaseModel):
    """Every face, about four times a second. All the faces of one track have the same name."""

    references: list[str]  # those that show a face
    faces: list[SeenFace]
    # Where several references show one person, faces bear the first one's name: other -> first.
    same_person: dict[str, str] = {}
