"""The ways other than English quotation marks in which prompts give their lines."""

import csv
import json
import re
import time
import timeit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metric_tools.contract import Sample
from metric_tools.protocols.multiref import dialogue
from metric_tools.protocols.multiref.dialogue import spoken_lines

BREAD, PARCEL = "The bread is ready.", "Your parcel is here."
TAGGED = [
    (f"A baker says, <S>{BREAD}<E>", [BREAD]),
    (
        f'A baker says, <S>[softly] {BREAD}<E> <AUDCAP>Female voice, stress on: "ready now!"'
        "<ENDAUDCAP>",
        [BREAD],
    ),
    (f"The clerk (S1) says: <d>[English] {PARCEL}</d>", [PARCEL]),
    ('A stamp comes down: "Paid!" She (S2) sighs: <d>[Chinese] 下一位。</d>', ["下一位。"]),
    ("<S>One.<E> He waits. <s> Two,\nthree. <e>", ["One.", "Two, three."]),
    ("He begins <S>and stops. She says <S>Go on.<E>", ["Go on."]),
    ('She says <S>"Go on."<E> <S>[laughs]<E>', ["Go on."]),
    ("<d>[English] Wait <pause> here.</d>", ["Wait here."]),
    ('{"prompt": "A baker says, <S>Fresh!<E>", "style": "warm"}', ["Fresh!"]),
    (f"@Image1 smiles and says {{{PARCEL}}}", [PARCEL]),
    ("@Image1说{你好}，@Image2回答｛好久不见｝（轻快的音乐）", ["你好", "好久不见"]),
    ("@Image1 turns round. {Where were you?} <door slams>", ["Where were you?"]),
]
UNQUOTED = [
    (f"A baker looks up and says: {BREAD} (no subtitles)", [BREAD]),
    (f"A baker says: {BREAD} Warm light fills the room.", [BREAD]),
    (f"A baker says: {BREAD} Come and get it! She waves.", [f"{BREAD} Come and get it!"]),
    (f"A baker says: {BREAD} The buns are not. (no subtitles)", [f"{BREAD} The buns are not."]),
    (f"A baker says: {BREAD} The camera pans left. (no subtitles)", [BREAD]),
    (f"A baker says: {BREAD} No subtitles!", [BREAD]),
    (f"A baker says:\n{BREAD}\nStyle: warm", [BREAD]),
    (f"A baker says, {BREAD}", [BREAD]),
    ("He asks: Is it 7:30? She replies softly: Not yet.", ["Is it 7:30?", "Not yet."]),
    ("A sailor says in a gruff voice: Ask Dr. Lee (no subtitles).", ["Ask Dr. Lee"]),
    ("She whispers to the boy: stay close", ["stay close"]),
    ("She says (smiling): Here is the plan: we run.", ["Here is the plan: we run."]),
    ("A coach tells his team: Never give up.", ["Never give up."]),
    ('She says: I love "Blue Moon" so much.', ['I love "Blue Moon" so much.']),
    ('She says: (softly) "Stay."', ["Stay."]),
    ('She says, "He says: run." Then he says: Why?', ["He says: run.", "Why?"]),
    ("Close-up of a chef. Dialogue: Dinner is served. Audio: pans clatter.", ["Dinner is served."]),
    ("Voiceover: Every journey starts somewhere.", ["Every journey starts somewhere."]),
    ("A news anchor reports: Markets fell today.", ["Markets fell today."]),
    ("She looks up from the old map: Where were you?", ["Where were you?"]),
    ("A gorilla vlogs, saying: Day three. Still no wifi. He sighs.", ["Day three. Still no wifi."]),
    ("She says, smiling: Good to know.", ["Good to know."]),
    ("Narrator: Winter came early.", ["Winter came early."]),
    ("A kitchen.\nAnna: Where were you?\nBen: I was out.", ["Where were you?", "I was out."]),
    ("面包师抬头说：面包好了。镜头拉远。", ["面包好了。"]),
    ("Die Bäckerin sagt: Das Brot ist fertig.", ["Das Brot ist fertig."]),
    ("Пекарь говорит: — Хлеб готов.", ["Хлеб готов."]),
    ("—El pan está listo —dice la panadera.", ["El pan está listo"]),
]
STRUCTURED = [
    json.dumps({"shot": "close-up", "subject": "a baker", "lighting": "warm", "dialogue": BREAD}),
    json.dumps({"scene": {"audio": {"music": "Piano.", "spokenLine": BREAD}}, "fps": 24}, indent=2),
    json.dumps({"dialogue": [{"character": "Baker", "line": BREAD, "tone": "Proud."}]}),
    json.dumps({"dialogue": {"speaker": "Baker", "text": BREAD, "subtitles": False}}),
    json.dumps({"dialogue": {"Baker": BREAD, "language": "English"}}),
    json.dumps({"dialogue": [BREAD], "negative_prompt": 'a man says "hello"'}),
    json.dumps({"dialogue": f"Baker: {BREAD}"}),
    json.dumps({"dialogue": f"The baker says, '{BREAD}'"}),
    json.dumps({"dialogue": f"(proudly) {BREAD}", "voice": "Warm and low", "text": "OPEN!"}),
    json.dumps([{"time": "0-2s", "action": "She bakes."}, {"time": "2-4s", "voice_over": BREAD}]),
    json.dumps(
        {"audio": [{"type": "dialogue", "content": BREAD}, {"type": "sfx", "content": "Rain."}]}
    ),
    json.dumps({"turns": [{"speaker": "Baker", "text": BREAD}]}),
    json.dumps({"description": f'A baker says, "{BREAD}"', "style": "Warm."}),
    json.dumps({"audio": {"voice": {"gender": "female", "line": BREAD}}}),
    f"{{'shot': 'wide', 'dialogue': '{BREAD}'}}",
    f'Make this:\n```json\n{{"shot": "wide", // first\n "dialogue": "{BREAD}",}}\n```',
    f'{{"shot": "wide", "audio": {{"dialogue": "{BREAD}"',
    f'{{shot: "wide", dialogue: "{BREAD}"}}',
    f'shot: "close-up"\nsubject: "a baker"\ndialogue: "{BREAD}"',
    f"shot: close-up\nsubject: a baker\ndialogue: {BREAD}",
    f"shot: close-up\r\ndialogue: '{BREAD}' # softly\r\nsmell: \"Fresh bread.\"",
    f'audio:\n  sfx:\n    - "A door slams."\n  dialogue:\n'
    f"  - speaker: Baker\n    line: {BREAD}\n    tone: warm",
    "dialogue: >\n  The bread\n  is ready.\nstyle: warm",
    f'dialogue: ["{BREAD}"]\nprops: ["Bread."]',
    f'shot: wide\ndialogue: {{speaker: "Baker", text: "{BREAD}"}}',
    f'A bakery at dawn.\n\nDialogue:\n- Baker (proudly): "{BREAD}"\n\nBackground sound:\nRain.',
    f'**Shot:** "Close-up"\n**Dialogue:** "{BREAD}"',
    f'Shot: "close-up". Subject: "A baker". Dialogue: "{BREAD}" Palette: "Amber"',
    f'shot: "close-up", subject: "a baker", line: "{BREAD}", backdrop: "an oven"',
    f'Music: soft piano. A baker says, "{BREAD}"\nCamera: static',
    f'Style: noir\nAction: A baker says, "{BREAD}"',
    f"Action: \"A baker says, '{BREAD}'\"",
]
BROT = "Das Brot ist fertig."
ABROAD = [
    *(
        (f"Die Bäckerin sagt: {a}{BROT}{b}", [BROT])
        for a, b in ("„“", "»«", "„”", '„"', "‹›", "‚‘")
    ),
    ("„Komm herein“, sagt sie.", ["Komm herein"]),
    ("Auf dem Schild steht: „Offen“. Er ruft „Endlich“.", ["Endlich"]),
    ("La boulangère dit : « C'est prêt ! »", ["C'est prêt !"]),
    ('Un cartel dice: "Abierto". La mujer dice "hola" y sonríe.', ["hola"]),
    ("Пекарь говорит: «Хлеб готов».", ["Хлеб готов"]),
    ("女性が「パンができました」と言う。「営業中」と書かれた看板。", ["パンができました"]),
    ('제빵사가 "빵이 다 됐어요"라고 말한다.', ["빵이 다 됐어요"]),
    ('वह कहती है, "रोटी तैयार है"', ["रोटी तैयार है"]),
    ('{"镜头": "特写", "台词": "面包好了。"}', ["面包好了。"]),
    (json.dumps({"dialogue": 'Say "größer".'}), ['Say "größer".']),
]
BESIDE_A_NOISE = [
    (f'A plate falls with a loud, sharp "CLANG!" A baker says, "{BREAD}"', [BREAD]),
    ('The boy laughs as the balloon bursts, "Pop!" He says, "Again!"', ["Again!"]),
    ('He jumps out and shouts, "Boom!"', ["Boom!"]),
    ('She offers a soft, warm "Thank you."', ["Thank you."]),
    ('The old woman turns to the door, "Go!"', ["Go!"]),
    ('@Image1 turns, facing camera: "Welcome back"', ["Welcome back"]),
    ('Anna faces camera: "Hello"', ["Hello"]),
    ('Mara spins round, "Run!"', ["Run!"]),
    ('A wizard raises his staff, "Stop!"', ["Stop!"]),
    ('Shot 1: "Where were you?"\nShot 2: "Out," he says.', ["Where were you?", "Out,"]),
]
NO_LINE = [
    '{"shot": "wide", "subject": "an empty beach", "audio": "waves"}',
    '{"subject": "A man.", "dialogue": null, "speech": "none", "narration": "No dialogue."}',
    '{"voiceover": "calm male voice", "dialogue": [], "has_dialogue": false, "line": ""}',
    '{"on_screen_text": "Buy now!", "tagline": "You deserve it.", "leading_lines": "rails"}',
    '{"@Image1": "A woman in red.", "characters": [{"name": "Anna", "voice": "Soft"}]}',
    'Subject: "A baker"\nWardrobe: "White apron"\nOven: "Brick"',
    "shot: wide\ndialogue: none\naudio: Waves crash on the shore.",
    'The balloon bursts, "Pop!"',
    'The engine backfires, "Blatt!"',
    'A dog barks, "Woof woof!"',
    '"Ding-dong!" The door opens.',
    'A plate falls with a loud, sharp "CLANG!"',
    'She drops it with a dull, wet "Splorch!"',
    "The cat cheers up and lets out a proud, satisfied 'meow'.",
    'Ambient noise: "distant traffic"',
    'SFX: "A door slams." Audio: "Rain on the roof."',
    'Above the door, neon letters glow: "OPEN"',
    'Chalk words cover the wall: "Back soon!"',
    'The room has a warm, "lived-in" look.',
    'It has a cold, clinical, "near future" feel.',
    'Negative prompt: "blur, watermark"',
    'Color grade: "Teal and orange"',
    "A sign says: Open all night.",
    "The scene tells a story: A boy finds a dog.",
    "Her face says it all: She is tired.",
    "Two men talk. Dialogue: none. Note: Keep it short!",
    "Dialogue: two men talking about the weather",
    "@Image1: a woman in red. Anna: Tall, with red hair.",
    "A {red|blue} car passes {location} at 7:30, as a man says {spoken_line}.",
    "She is speaking to the camera: medium shot, warm light.",
    "A man singing in the rain, style: 1950s musical",
    'A storefront: "Joe\'s Diner". The mood is, "cozy".',
    'On the wall, in red paint: "NO WAY OUT!" The TV shows a headline, "Storm coming!"',
    "Der Ballon platzt: „Peng!“",
    "Intro » street » cafe",
]
SPEAKERS = [
    *(
        (f'@Image1 {link} @Image2 says, "Try this one."', ["@Image1"])
        for link in ("holding", "wearing", "facing", "holding the", "wearing red", "opposite")
    ),
    ('@Image1 dressed in @Image2 and holding @Image3 says, "Hi"', ["@Image1"]),
    ('@Image1, riding @Image2 says, "Hi"', ["@Image1"]),
    ('In the morning, @Image1 standing next to @Image2 asks, "Hi?"', ["@Image1"]),
    ('When @Image1 sits down @Image2 says, "Hi"', ["@Image2"]),
    ('A woman holding @Image2 says, "Hi"', [""]),
    ('A woman wearing a red @Image2 says, "Hi"', [""]),
    ('@Image1 holds @Image2 says, "Hi"', [""]),
    ('@Image1 looks at @Image2 saying, "Hi"', [""]),
    ('@Image1 holding @Image2 and @Image3 says, "Hi"', [""]),
    ('"Hi," @Image1\'s mother says.', [""]),
    ("@Image1 says, „Guten Morgen.“ @Image2 says, „Hallo.“", ["@Image1", "@Image2"]),
    (f"@Image1 smiles and says {{{PARCEL}}}", ["@Image1"]),
    ("@Image1 holding @Image2 says <S>Hi<E> @Image3 replies <S>Hello<E>", ["@Image1", "@Image3"]),
    ("<S>Hi<E>, says @Image2.", ["@Image2"]),
    ("@Image2 (S1) says: <d>[English] Hi</d>", ["@Image2"]),
    ("@Image1 says: Hi. @Image2 answers: Hello.", ["@Image1", "@Image2"]),
    ("@Image1: How are you?\n@Image2: I am well.", ["@Image1", "@Image2"]),
    ('{"dialogue": [{"speaker": "@Image2", "text": "Hi"}, {"text": "Yes"}]}', ["@Image2", ""]),
    ('{"dialogue": "@Image1: Ready? @Image2: Yes."}', ["@Image1", "@Image2"]),
    ('{"subject": "@Image1", "dialogue": "Hi"}', [""]),
    ('dialogue:\n  "@Image1": Ready?\n  Clerk: Not yet.', ["@Image1", ""]),
]


def texts(prompt):
    return [line.text for line in spoken_lines(prompt)]


@pytest.mark.parametrize(("prompt", "lines"), TAGGED + UNQUOTED + ABROAD + BESIDE_A_NOISE)
def test_lines_are_found(prompt, lines):
    assert texts(prompt) == lines
    assert dialogue.may_have_lines(prompt)


@pytest.mark.parametrize("prompt", STRUCTURED)
def test_only_the_dialogue_of_a_structured_prompt_is_speech(prompt):
    assert texts(prompt) == [BREAD]


@pytest.mark.parametrize("prompt", NO_LINE)
def test_settings_noises_and_writing_are_not_speech(prompt):
    assert texts(prompt) == []


def test_the_marks_of_json_are_no_quotation_for_a_judge_to_read():
    assert not dialogue.may_have_lines(NO_LINE[0])


@pytest.mark.parametrize(("prompt", "speakers"), SPEAKERS)
def test_a_line_goes_to_its_speaker_or_to_nobody(prompt, speakers):
    assert [line.speaker for line in spoken_lines(prompt)] == speakers


def test_a_line_in_latin_letters_is_not_taken_for_english():
    lines = spoken_lines(f"She says, „Guten Morgen.“ He says, „{BREAD}“")
    assert [(line.text, line.language) for line in lines] == [
        ("Guten Morgen.", "unknown"),
        (BREAD, "en"),
    ]


@pytest.mark.parametrize(
    ("columns", "lines"),
    [
        ({}, [("@Image1", "Hi")]),
        (
            {"spoken_lines": ["A", {"speaker": "@Image2", "text": "B"}]},
            [("", "A"), ("@Image2", "B")],
        ),
        ({"spoken_lines": []}, []),
        ({"has_speech": False}, []),
        ({"has_speech": False, "spoken_lines": ["A"]}, []),
    ],
)
def test_the_samples_columns_overrule_its_prompt(columns, lines):
    sample = Sample(prompt='@Image1 says, "Hi"', **columns)
    assert [(line.speaker, line.text) for line in dialogue.wanted_lines(sample)] == lines


def test_every_line_of_ovis_prompts_is_found(data):
    with (data / "prompts/ovi.csv").open(encoding="utf-8") as file:
        prompts = [row["text_prompt"] for row in csv.DictReader(file)]
    assert [texts(p) for p in prompts] == [re.findall("<S>(.*?)<E>", p) for p in prompts]
    assert sum(len(texts(p)) for p in prompts) == 18


def test_t2avs_prompts_are_read_right_about_whether_anyone_speaks(data):
    rows = (data / "prompts/t2av.jsonl").read_text(encoding="utf-8").splitlines()
    entries = list(map(json.loads, rows))
    wrong = [e for e in entries if bool(texts(e["prompt"])) != bool(e["lines"])]
    assert len(entries) == 250
    assert len(wrong) <= 2
    assert all(entry["lines"] for entry in wrong)  # a false line would cost a right clip


HOSTILE = [
    "<S>",
    "<d ",
    "{",
    '{"a":',
    '[{"a":[',
    '{"a":"\\',
    "a:\n ",
    "- a: b\n",
    "says: ",
    "„",
    "\n",
]


@pytest.mark.parametrize("filler", [*HOSTILE, "Dialogue: a ", "a, ", "—a", "* ", "A: B. ", "o"])
def test_time_is_linear_in_the_prompts_length(filler):
    def seconds(length):
        padding = filler * (length // len(filler))
        prompts = padding, json.dumps({"dialogue": padding}), f'He grins, "{padding}"'
        # timeit stops the collector, whose pause grows with all that the other tests hold.
        return timeit.timeit(
            lambda: [dialogue.without_lines(prompt, "") for prompt in prompts],
            timer=time.process_time,
            number=1,
        )

    assert seconds(4_800) < 24 * seconds(600) + 0.1  # 64 times, were it quadratic


PIECES = [
    *"\"'{}[]:,.-„“\n\\(|>",
    " ",
    "  ",
    "dialogue",
    "a",
    "A",
    " says",
    "<S>",
    "<E>",
    "@Image1",
]


@given(st.lists(st.sampled_from([*PIECES, '{"line":', "\\ud800", ": "]), max_size=40).map("".join))
def test_any_prompt_is_read_and_each_line_is_marked_once(prompt):
    assert dialogue.without_lines(prompt, "#").count("#") == len(spoken_lines(prompt))
