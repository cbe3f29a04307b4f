import json
from pathlib import Path

import pytest

from tests.workers import fetch_weights, run_script

SOUND_ALIKE = [
    ("HELLO, World!!", "hello world."),
    ("I’m sure we can’t—it’s grey.", "I am sure we can't. It's gray."),
    ("Twenty-five dollars for one ticket", "$25 for 1 ticket"),
    ("Three, two, one, go!", "3, 2, 1, go!"),
    ("Meet me at seven thirty", "Meet me at 7:30."),
    ("It's 8:00.", "It's eight o'clock."),
    ("Fifty percent of 1,200", "50% of one thousand two hundred"),
    ("The 3rd of May, 2024", "The third of May, twenty twenty-four"),
    ("OK, Mr. Lee (laughing), rock & roll", "Okay, mister Lee, rock and roll."),
    ("Is that @Image2's bag?", "Is that her bag?"),
    ("今天天气真好，我们去公园吧！", "今天天氣真好,我們去公園吧"),
    ("我有两个苹果和二十三块钱。", "我有2个苹果和23块钱"),
    ("二零二四年三月，涨了百分之五十", "2024年3月涨了50%"),
    ("三点十五分见，带三万块", "3:15见,带3万块"),
    ("房间三零二，一千二百元", "房间302,1,200元"),
    ("万一她不来，千万别等", "萬一他不來千萬別等"),
    ("把它交给@Image2吧", "把它交给王小明吧"),
    ("我的iPhone没电了", "我的 iphone 沒電了"),
    ("It is 5 km away.", "It is five kilometers away."),
    ("We hit 60 mph.", "We hit 60 miles per hour."),
    ("We hit 60 mph.", "We hit sixty miles an hour."),
    ("It is 20mm.", "It is 20 mm."),
    ("It is 20 mm.", "It is twenty millimetres."),
    (
        "Add 1 kg and 250ml at 180°C.",
        "Add one kilogram and 250 milliliters at 180 degrees Celsius.",
    ),
    ("Wait 30 sec, then lift 5 lbs.", "Wait 30 seconds, then lift five pounds."),
    ("Mm, hmmmm, that is good.", "That is good."),
    ("That is sooo good!", "That is so good."),
    ("Nooooo!", "No!"),
    ("Ohhh, that is goooood.", "Oh, that is good."),
    ("Stop!", "Stoooop!"),
    ("Call 555-0142.", "Call five five five zero one four two."),
    ("It is 12:05.", "It is twelve oh five."),
    ("Agent 007, room 101.", "Agent double oh seven, room one oh one."),
    ("Be there at 09:30 a.m.", "Be there at nine thirty AM."),
    ("Meet me at 7:30.", "Meet me at 7.30."),
    ("Call (202) 555-0142.", "Call 202-555-0142."),
    ("It is 3.5 meters.", "It is three point five meters."),
    ("It is 0.05 or 2.0.", "It is zero point zero five or two point oh."),
    ("It is -5 outside.", "It is minus five outside."),
    ("Take 3-5 days.", "Take three, five days."),
    ("It costs $3.50.", "It costs three dollars and fifty cents."),
    ("It costs 5 € or $2m.", "It costs five euros or two million dollars."),
    ("It costs $0.50.", "It costs fifty cents."),
    ("*laughs* The bread is ready.", "The bread is ready."),
    ("The bread is ready. *wipes her hands*", "The bread is ready."),
    ("I *really* love it. *Never* again.", "I really love it. Never again."),
    ("मेरा दिल ज़रूर यहाँ है।", "मेरा दिल जरूर यहां है"),
    ("กินข้าว แล้ว", "กินข้าวแล้ว"),
    ("走了三点五公里，零下五度", "走了3.5km,-5°"),
    ("三点零五分见", "3:05见"),
    ("わたしはネコがだいすきです。", "私は猫が大好きです。"),
    ("ネコ", "ねこ"),
    ("오늘은 할 수 있어요.", "오늘은 할수있어요."),
    ("빵 이 다 구 워 졌 어 요 .", "빵이 다 구워졌어요."),
]
DIFFER = [
    ("Twenty-five dollars for one ticket", "$35 for 1 ticket"),
    ("我有两个苹果", "我有3个苹果"),
    ("今天天气真好", "今天天气"),
    ("Call (202) 555-0142.", "Call 555-0142."),
    ("It is 3.5 meters.", "It is 35 meters."),
    ("It is 3.25 meters.", "It is 325 meters."),
    ("It is -5 outside.", "It is 5 outside."),
    ("It is 5 outside.", "It is minus five outside."),
    ("It costs $5.", "It costs five euros."),
    ("It rose by 5%.", "It rose by five."),
    ("It is 5 km away.", "It is five miles away."),
    ("It is 20 mm.", "It is 20."),
    ("It costs 1000.", "It costs 10."),
    ("That is good.", "That is god."),
    ("I *really* love it.", "I love it."),
    ("它有3.5米长", "它有35米长"),
    ("かぎをください", "かきをください"),
]
TRANSLITERATED = ("我想买一个Chromebook", "我想买一个可若姆布克")
UNRELATED = [
    ("今天天气真好，我们去公园吧！", "请把桌子上的书给他"),
    ("今天天气真好", "The weather is really nice today."),
    ("The weather is really nice today.", "今天天气真好"),
    ("मेरा दिल", "मोर दाल"),
    ("மலை", "மாலை"),
    ("ดี", "ดู"),
]


@pytest.fixture(scope="module")
def levels(venv):
    fetch_weights("whisper")
    pairs = SOUND_ALIKE + DIFFER + UNRELATED + [TRANSLITERATED]
    script = Path(__file__).with_name("writings.py")
    return dict(zip(pairs, run_script(venv, "whisper", script, json.dumps(pairs)), strict=True))


@pytest.mark.parametrize("pair", SOUND_ALIKE)
def test_another_way_to_write_the_line_costs_nothing(levels, pair):
    assert levels[pair] == 5


@pytest.mark.parametrize("pair", DIFFER)
def test_wrong_number_or_missing_words_cost_points(levels, pair):
    assert 1 < levels[pair] < 5


def test_latin_word_written_as_characters_costs_one_word(levels):
    assert levels[TRANSLITERATED] == 4


@pytest.mark.parametrize("pair", UNRELATED)
def test_other_words_or_another_language_score_1(levels, pair):
    assert levels[pair] == 1
