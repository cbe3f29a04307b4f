import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metric_tools.protocols.multiref.dialogue import has_quotation, may_have_lines, spoken_lines

SPEECH = [
    ('@Image1 says, "Hello there."', ["Hello there."]),
    ("@Image1 says, “Hello there”", ["Hello there"]),
    ('@Image1 says, “Hello there" and leaves.', ["Hello there"]),
    ('@Image1 says:\n"Hello there"', ["Hello there"]),
    ("She says, 'I'm sure the kids' toys aren't here.'", ["I'm sure the kids' toys aren't here."]),
    ("He whispers ‘don’t move’ and ducks.", ["don’t move"]),
    ("She says, 'He told me \"no\" twice.'", ['He told me "no" twice.']),
    ('She says, “They call it "home" now.”', ['They call it "home" now.']),
    ('In 6" heels, she says, "Ready"', ["Ready"]),
    ("In a '90s diner she says, \"Sit down\" by the kids' table.", ["Sit down"]),
    ('"Come in," she says, "and sit down."', ["Come in,", "and sit down."]),
    ('"Come in", the old man says.', ["Come in"]),
    ('Anna: "Ready"\nBen (softly): "Not yet"', ["Ready", "Not yet"]),
    ('He shouts "Left" and then "Right".', ["Left", "Right"]),
    ('She turns round. "Where were you?"', ["Where were you?"]),
    ('He grins, "Told you so"', ["Told you so"]),
    ('He greets her with a cheerful "Good morning".', ["Good morning"]),
    ('She says in a low voice "follow me" and leaves.', ["follow me"]),
    ('She says to the boy "follow me" in a whisper.', ["follow me"]),
    ('@Image1 holds up a sign and says, "Vote today"', ["Vote today"]),
    ('The man next to the sign says, "Vote today"', ["Vote today"]),
    ('A woman holding a sign says, "Vote today"', ["Vote today"]),
    ('A man in jeans and a blue shirt says, "Hi"', ["Hi"]),
    ('A man wearing glasses, a cap and a blue shirt says, "Hi"', ["Hi"]),
    ('@Image1 points at the screen, saying, "Look"', ["Look"]),
    ('@Image1 says to the camera: "Welcome back"', ["Welcome back"]),
    ('@Image1 says while reading, "How odd"', ["How odd"]),
    ('She says while looking at the screen "How odd"', ["How odd"]),
    ('@Image1 looks into the camera: "Welcome back"', ["Welcome back"]),
    ('She reads aloud, "Dear John"', ["Dear John"]),
    ('@Image1 reads, "Dear John"', ["Dear John"]),
    ('The mother called, "Dinner"', ["Dinner"]),
    ('A voice on the radio announces, "Storm ahead"', ["Storm ahead"]),
    ('At the "Blue Moon" cafe, @Image1 says, "Two teas"', ["Two teas"]),
    ('Under a sign that says "Exit", @Image1 asks, "This way?"', ["This way?"]),
    ('@Image1 says, "Look" and points at the "Open" sign.', ["Look"]),
    ('A sign reads "Open." "At last," she says.', ["At last,"]),
    ("@Image1说：“今天天气真好。”", ["今天天气真好。"]),
    ('@Image1笑着说"你好"，@Image2回答"好久不见"', ["你好", "好久不见"]),
    ("她輕聲說：「我們回家吧」", ["我們回家吧"]),
    ("他问‘你是谁’", ["你是谁"]),
    ("“快走吧”，妈妈低声说。", ["快走吧"]),
    ("老人叹道“天黑了”", ["天黑了"]),
    ("她说“再见”的时候哭了", ["再见"]),
    ('The painted clown smiles and says, "Hi"', ["Hi"]),
    ("小明：“我来了”", ["我来了"]),
    ("她看着写着“出口”的牌子说：“走这边”", ["走这边"]),
    ("在“蓝月”咖啡馆里，@Image1说：“两杯茶”", ["两杯茶"]),
]
NOT_SPEECH = [
    "Two friends talk; it's the kids' day out.",
    'A neon sign reads "Open all night!"',
    'A wooden sign on the door says, "Keep out!"',
    'Behind her, a glowing sign says "Keep out!"',
    'He wears a T-shirt that says "Hello!"',
    'She holds a banner saying "Welcome home!"',
    'Two signs read "Stop!" and "Go!"',
    '"Keep out!" the sign says.',
    '"Happy birthday!" is written on the cake.',
    'A cake with the words "Happy birthday!" on top.',
    'The screen displays: "Game over."',
    'On-screen text: "Three years later..."',
    'A title card appears: "The End."',
    'She writes "I love you." in the sand.',
    'He talks about a book titled "Who Are You?"',
    'They enter a cafe called "Blue Moon".',
    'He says hello to the "Blue Moon" owner.',
    'He laughs and walks into "Blue Moon".',
    'She sings the song "Yesterday".',
    'The door shuts with a loud "Bang!"',
    'Style: "film noir". Music: "Take Five".',
    'A shot in the style of "Blade Runner".',
    '@Image1 says, "..."',
    "墙上的招牌写着：“欢迎光临！”",
    "屏幕上显示“游戏结束。”",
    "字幕：“三年后。”",
    "门“砰！”的一声关上了。",
    "她在读小说“红楼梦”。",
    "他走进一家名为“蓝月”的咖啡馆。",
]
SPEAKERS = [
    ('@Image1 says, "Hi"', ["@Image1"]),
    ('At night @Video1 softly says, "Hi"', ["@Video1"]),
    ('@Image1 says, "Hi" @Image2 replies, "Hello"', ["@Image1", "@Image2"]),
    ('@Image1 says, "Hi!" @Image2 replies, "Hello"', ["@Image1", "@Image2"]),
    ('In @Image3, @Image1 turns to @Image2 and says, "Hi"', ["@Image1"]),
    ('@Image1 says to @Image2, "Hi"', ["@Image1"]),
    ('@Image1, a tall woman, says, "Hi"', ["@Image1"]),
    ('@Image1 waves while @Image2 smiles and says, "Hi"', ["@Image2"]),
    ('@Image1 looks at @Image2, who says, "Hi"', ["@Image2"]),
    ('The man in @Image2 says, "Hi"', ["@Image2"]),
    ('"Hi," says @Image2.', ["@Image2"]),
    ('"Hi," @Image2 says, "come in."', ["@Image2", "@Image2"]),
    ('@Image1: "Hi"', ["@Image1"]),
    ('@Image1 waves and the clerk says, "Hi"', [""]),
    ('@Image1\'s mother says, "Hi"', [""]),
    ('A woman next to @Image1 says, "Hi"', [""]),
    ('@Image1 and @Image2 say, "Hi"', [""]),
    ("@Image1对@Image2说：“你好”", ["@Image1"]),
    ("@Image1挥手，@Image2笑着说：“你好”", ["@Image2"]),
    ("@Image1走进房间，轻声说：“你好”", ["@Image1"]),
    ("@Image1挥手，店员说：“你好”", [""]),
]


@pytest.mark.parametrize(("prompt", "lines"), SPEECH)
def test_spoken_lines_are_found(prompt, lines):
    assert [line.text for line in spoken_lines(prompt)] == lines
    assert has_quotation(prompt)


@pytest.mark.parametrize("prompt", NOT_SPEECH)
def test_signs_titles_and_noises_are_not_speech(prompt):
    assert spoken_lines(prompt) == []


@pytest.mark.parametrize(("prompt", "speakers"), SPEAKERS)
def test_speaker_is_named_only_where_it_is_clear(prompt, speakers):
    assert [line.speaker for line in spoken_lines(prompt)] == speakers


def test_language_follows_the_script():
    lines = spoken_lines('She says, "Hi", "你好 Anna" and "お元気ですか".')
    assert [line.language for line in lines] == ["en", "zh", "unknown"]


def test_apostrophes_are_not_a_quotation():
    assert not has_quotation("It's the kids' day out, and they don't talk.")


def test_real_prompts_give_their_published_lines(data):
    for entry in json.loads((data / "t2av/prompts.json").read_text()).values():
        expected = [line["text"] for line in entry["speech_prompt"]]
        assert [line.text for line in spoken_lines(entry["prompt"])] == expected


@pytest.mark.parametrize(
    "filler", [" 'a", ", 'a", "s' a", "“", "「", " ", "a sign on ", "@Image1 ", "说"]
)
def test_line_is_found_in_a_very_long_prompt(filler):
    """A pattern that took quadratic time would all but hang for these."""
    padding = filler * (200_000 // len(filler))
    prompt = f"{padding}.\n@Image1 says, 『Hello』.\n{padding}"
    assert "Hello" in [line.text for line in spoken_lines(prompt)]


@given(
    st.lists(st.sampled_from([*"\"'“”‘’「」,.: \na说", " says ", "@Image1", "sign"])).map("".join)
)
def test_any_line_is_a_part_of_the_prompt(prompt):
    for line in spoken_lines(prompt):
        assert " ".join(line.text.split()) in " ".join(prompt.split())
        assert may_have_lines(prompt)


@pytest.mark.parametrize(
    ("opening", "speaker"),
    [
        ("As the screen behind her fades @Image1", "@Image1"),
        ("Smiling, mug in hand @Image1", "@Image1"),
        ("@Image1 waves, smiling @Image2", "@Image2"),
    ],
)
def test_the_protocols_form_is_a_line_whatever_stands_before_it(opening, speaker):
    [line] = spoken_lines(f'{opening} says, "Good morning."')
    assert (line.speaker, line.text) == (speaker, "Good morning.")
