"""Prompts as other generators write them. The examples are model-written."""

import pytest

from metric_tools.contract import Sample
from metric_tools.protocols.multiref.dialogue import named_lines, spoken_lines, wanted_lines

BREAD = "The bread is ready."
LISTED = (
    f'A baker looks up and says, "{BREAD}"\n\nDialogue:\n'
    f'<Baker in a white apron, English>: "{BREAD}"\n\nBackground Sound:\n<Quiet room tone>'
)
ONE_LINE = [
    LISTED,
    '"' + LISTED.replace('"', '""') + '"',
    LISTED.replace("\n", "\\n"),
    LISTED.replace("\n", " "),
    LISTED.replace(f'"{BREAD}"\n\nB', f"{BREAD}\n\nB"),
    f'"A baker says, ""{BREAD}"" and smiles."',
    f'A baker says, ""{BREAD}"" and smiles.',
    f'"A baker says, "{BREAD}" and smiles."',
    f'A baker says, \\"{BREAD}\\" and smiles.',
    f'{{"action": "A baker says, \'{BREAD}\'", "dialogue": "{BREAD}"}}',
    f'Shot 1: A baker says to a customer, "{BREAD}" Shot 2: A loaf cools on a wooden board.',
    f'A baker says to the camera, "{BREAD}" Style: warm documentary, handheld.',
    f'A baker says in a low voice, "{BREAD}" Camera: Slow push in.',
    f'A bakery.\nDialogue:\n<Baker in a white apron, English>: "{BREAD}"',
    f'[Character A: Baker in an apron, warm voice]: "{BREAD}"',
    f'[Speaker: baker, calm] "{BREAD}"',
    f"[VISUAL]: A baker at an oven. [SPEECH]: {BREAD} [SOUNDS]: A quiet room.",
    f"[VISUAL]: A baker at an oven.\n[SPEECH]: {BREAD}\n[SOUNDS]: A quiet room.",
    f"[Visual] A baker at an oven. [Dialogue] {BREAD} [Sound] A quiet room.",
    f"【画面】面包店。【台词】{BREAD}【音效】安静",
    f"A baker at an oven. [S1] {BREAD}",
    f"A baker at an oven.\nSpeech content: {BREAD}",
    f"A baker at an oven.\nSpoken line: {BREAD}",
    f"A baker at an oven.\nTTS: {BREAD}",
    f"A baker at an oven.\nVoice-over: {BREAD}",
    f"A baker at an oven.\nBAKER (V.O.): {BREAD}",
    f"A baker at an oven.\nDialogue (English): {BREAD}\nMusic: none",
    f'A baker at an oven.\nDialogue:\n- Baker: "{BREAD}"\nBackground sound: rain',
    f"面包店。\n口播：{BREAD}",
    f"面包店。\n配音：{BREAD}",
    f"A baker. <|speech_start|>{BREAD}<|speech_end|>",
    f"A baker. [speech]{BREAD}[/speech]",
    f"A baker. <|dialogue|>{BREAD}<|/dialogue|>",
    f"A baker. [WORDS]{BREAD}[END_WORDS] [AUDIO]Rain.[END_AUDIO]",
    f"A baker. <speaker1>{BREAD}</speaker1>",
    f"A baker.\nSpeaker 1: {BREAD}",
    f"A baker.\n[SPEAKER_00]: {BREAD}",
    f"A baker.\nSpoken text: {BREAD}",
    f"A baker.\nLip sync text: {BREAD}",
    f'"A baker says "{BREAD}" and smiles."',
    f"A baker. <voiceover>{BREAD}</voiceover>",
    f'{{"video_prompt": "A baker.", "speech_prompt": {{"speaker_id": "1", "text": "{BREAD}"}}}}',
    f'{{"video_prompt": "A baker.", "speech_prompt": "{BREAD}"}}',
]
OTHERS = [
    ('She says, "He told me "no" twice."', ['He told me "no" twice.']),
    ("She says, “He told me “no” twice.”", ["He told me “no” twice."]),
    ('She says, "He told me “no” twice."', ["He told me “no” twice."]),
    ('She says, "He told me \\"no\\" twice."', ['He told me "no" twice.']),
    ('She says, "He said, "Go home."" He nods.', ['He said, "Go home."']),
    ('She says, ""Never" is a long time."', ['"Never" is a long time.']),
    ('She says, "Call it "home"." He says, "No."', ['Call it "home".', "No."]),
    ('She says, "Say "yes" or "no" now."', ['Say "yes" or "no" now.']),
    ("She says, \"Say 'cheese'!\"", ["Say 'cheese'!"]),
    ("She says, 'He told me 'no' twice.'", ["He told me 'no' twice."]),
    ("她说：“这就是“家”的味道。”", ["这就是“家”的味道。"]),
    ('她说："这就是“家”的味道。"', ["这就是“家”的味道。"]),
    ("她说：「这就是「家」的味道。」", ["这就是「家」的味道。"]),
    ('She says "He told me "no" twice."', ['He told me "no" twice.']),
    ('"He told me "no" twice," she says.', ['He told me "no" twice,']),
    ("“He told me “no” twice,” she says.", ["He told me “no” twice,"]),
    ("她说“这就是“家”的味道。”", ["这就是“家”的味道。"]),
    ('Anna: "He told me "no" twice."\nBen: "Why?"', ['He told me "no" twice.', "Why?"]),
    ('Anna: "He told me \'no\' twice."\nBen: "Why?"', ["He told me 'no' twice.", "Why?"]),
    ('She says, "Buy the 55" screen." He nods.', ['Buy the 55" screen.']),
    ('She says "Room 55" and he says "No."', ["Room 55", "No."]),
    ("She says, 'We were rockin' all night.'", ["We were rockin' all night."]),
    ("Speaker 1: Tall, with red hair.\nSpeaker 2: The man is on the left.", []),
    ('She says, "Wait " and he says, "No."', ["Wait", "No."]),
    ("[S1] Is it ready? [S2] Not yet.", ["Is it ready?", "Not yet."]),
    ("(s1) Is it ready? (s2) Not yet.", ["Is it ready?", "Not yet."]),
    ('She says, "Go." He says, "Go."', ["Go.", "Go."]),
    ('She says, "Go."\nDialogue:\nAnna: "Go."\nBen: "Go."', ["Go.", "Go."]),
    ('She says, "Go."\nDialogue:\nBen: "Stay."', ["Go.", "Stay."]),
    (
        'She says, "Come in," and adds, "sit down."\nDialogue:\n<Anna>: "Come in, sit down."',
        ["Come in,", "sit down."],
    ),
    ("[VISUAL]: A baker. [SPEECH]: None. [SOUNDS]: Rain.", []),
    ("[S1] A wide shot of a bakery. [S2] A close-up of a loaf.", []),
    (f"A shop.\nDialogue:\nBaker: {BREAD}\nLighting: Warm light.", [BREAD]),
    (
        f"## Dialogue\n\n- **Baker:** {BREAD}\n- **Anna:** Good.\n\n## Camera\nStill.",
        [BREAD, "Good."],
    ),
    (f'A baker says, "{BREAD}"\n\n**Dialogue**\nBaker: "{BREAD}"\n\nProps: A loaf.', [BREAD]),
    ("### Dialogue\nNone.\n\n### Cast\nBaker: A tall man.", []),
    ('"A baker kneads dough at dawn."', ["A baker kneads dough at dawn."]),
]


@pytest.mark.parametrize(("prompt", "lines"), [*((p, [BREAD]) for p in ONE_LINE), *OTHERS])
def test_each_line_is_found_once(prompt, lines):
    assert [line.text for line in spoken_lines(prompt)] == lines


@pytest.mark.parametrize(
    ("prompt", "speakers"),
    [
        ('He listens.sub1 said: "Hello."', ["@Image1"]),
        (
            'sub1 looks at sub2 and says, "Hi." sub2 nods and replies, "Yes."',
            ["@Image1", "@Image2"],
        ),
        ('Nodding, [Image 3] states firmly, "I agree."', ["@Image3"]),
        ('It is dim. sub1 is looking at a boy. he speaks "Jackson, no."', ["@Image1"]),
        ('sub1 is looking at sub2. He says, "No."', [""]),
        ('A baker says, "Look at image 2."', [""]),
        ("图1说：“你好。”", ["@Image1"]),
    ],
)
def test_other_names_for_a_reference_reach_tools_and_not_judges(prompt, speakers):
    named, wanted = named_lines(Sample(prompt=prompt)), wanted_lines(Sample(prompt=prompt))
    assert [line.speaker for line in named] == speakers
    assert [line.text for line in named] == [line.text for line in wanted]
    assert not any(line.speaker for line in wanted)
