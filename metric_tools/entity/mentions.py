"""What a prompt's words, in English or Chinese, say of each reference and of the camera."""

import re
from typing import Literal

Kind = Literal["human", "cartoon", "object", "scene"]  # a cartoon has the role "human"

NOUNS: dict[Kind, str] = {
    "human": """
        person people man men woman women boy girl child children kid baby toddler teenager lady
        gentleman guy mother father grandmother grandfather actor actress singer dancer presenter
        host student teacher doctor nurse chef athlete worker officer soldier astronaut bride face
        人物 男人 女人 男子 女子 男性 女性 男士 女士 男孩 女孩 男生 女生 孩子 小孩 老人 少女 少年
    """,
    "cartoon": "cartoon anime mascot 卡通 动漫 动画角色",
    "object": """
        object item product thing bottle cup mug glass can jar bowl plate teapot vase box bag
        handbag backpack suitcase book phone laptop camera watch ring necklace glasses sunglasses
        hat cap shirt t-shirt top dress skirt coat jacket sweater suit outfit clothes shoe sneaker
        scarf toy doll ball guitar umbrella lamp chair sofa table car bicycle bike motorcycle truck
        food cake drink fruit flower logo animal pet dog puppy cat kitten bird horse rabbit
        物体 物品 产品 商品 瓶 杯 背包 手提包 行李箱 手机 相机 手表 项链 眼镜 帽子 衣服 上衣 衬衫
        裙 外套 鞋 玩具 吉他 雨伞 椅子 汽车 自行车 蛋糕 动物 狗 猫
    """,
    "scene": """
        scene scenery background backdrop setting place location environment landscape room kitchen
        bedroom office classroom studio stage hall library cafe restaurant shop store airport
        station street road pavement square city village park garden lawn field meadow forest beach
        desert mountain lake river sea sky
        场景 背景 环境 风景 房间 厨房 卧室 客厅 办公室 教室 舞台 咖啡馆 餐厅 机场 街道 广场 城市
        公园 花园 草地 森林 海滩 沙滩 沙漠
    """,
}
_KINDS = {noun: kind for kind, nouns in NOUNS.items() for noun in nouns.split()}
_ENGLISH = "|".join(noun for noun in _KINDS if noun.isascii())
_CHINESE = "|".join(noun for noun in _KINDS if not noun.isascii())
_NOUN = rf"(?<![\w-])(?P<noun>{_ENGLISH})(?:e?s)?(?![\w-])"
_NAME = r"@(?:Image|Video)\d+"
_NAMES = rf"(?P<names>{_NAME}(?:(?:, ?| and |, and |[、和]){_NAME})*)"
_ONE = rf"(?P<names>{_NAME})"
_SHOWN = r"(?:(?:as )?(?:shown|seen|pictured|depicted) )?"
_DRAWN = r"(?P<noun>cartoon|anime)(?: \w+){1,2}"
_NAMING = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_DRAWN} {_SHOWN}(?:in|of|from) {_NAMES}",
        rf"{_NOUN} (?:{_SHOWN}(?:in|of|from) |\(){_NAMES}",
        rf"{_NOUN} {_ONE}",
        rf"{_ONE}(?: as| is| shows| \(|:) ?(?:the|an?) (?:[\w-]+ )?{_NOUN}",
        rf"{_NAMES} ?(?:[中里]的?|的|作?为)[^\W的在和与@]{{0,3}}?(?P<noun>{_CHINESE})",
    )
]
# Where no noun names it. "The woman in @Image1 says" has one, as has "the robot in @Image1 says".
_ACTING = re.compile(
    rf"(?<!in )(?<!of )(?<!from ){_ONE},? "
    r"(?:says|speaks|talks|asks|replies|smiles|laughs|sings|wears|wearing)\b",
    re.IGNORECASE,
)


def named_kinds(prompt: str) -> dict[str, list[Kind]]:
    """Each placeholder that the prompt names, with the kinds that it is called."""
    prompt, named = " ".join(prompt.split()), dict[str, list[Kind]]()
    for pattern in _NAMING:
        for match in pattern.finditer(prompt):
            kind = _KINDS.get(match["noun"].lower())
            for name in re.findall(_NAME, match["names"].title()):
                kinds = named.setdefault(name, [])
                if kind and kind not in kinds and "cartoon" not in kinds:
                    kinds.append(kind)
    for match in _ACTING.finditer(prompt):
        named.setdefault(match["names"].title(), ["human"])
    return named


_CAMERA_MOVE = re.compile(
    r"""\b(?: pan(?:s|ning|ned) | (?:slow|quick|whip|camera|smooth|gentle)\ pan | dolly\w*
        | pan\ (?:left|right|up|down|across|to|over) | zoom(?:s|ing)?[- ](?:in|out)\w* | orbit\w*
        | (?:tracking|crane|drone|aerial|follow)\ shot | fly[- ]?(?:through|over)
        | camera\ (?:\w+\ )?(?:mov|track|follow|pull|push|tilt|circl|sweep|ris|glid|zoom)\w* )\b
    | 摇镜 | 运镜 | 跟拍 | 航拍 | 镜头.{0,4}?(?:推|拉|摇|移|跟|环绕|升|降)""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIED = re.compile(
    r"\b(?:no|not|never|without)\b[^.,;]*|(?:无|没有|不要)[^，。；]*", re.IGNORECASE
)


def asks_for_a_camera_move(prompt: str) -> bool:
    return bool(_CAMERA_MOVE.search(_DENIED.sub("", " ".join(prompt.split()))))


# Shown in the clip. "The woman in the photo" and "a portrait of a man" only name a subject.
_PICTURE = r"(?:photo(?:graph)?|picture|portrait|painting|image|selfie|polaroid)s?"
_WORD = r"(?:[\w@'-]+\ )"
_PHOTOGRAPH = re.compile(
    rf"""\b(?: posters? | billboards? | picture[- ]in[- ]picture
        | (?:photo|picture)\ (?:frame|album)s? | (?:framed|printed)\ {_WORD}{{0,2}}{_PICTURE}
        | (?: (?:hold|hang|carr|display|unveil)\w* | (?:look|gaz|star|point)\w*\ at | beside
          | next\ to | in\ front\ of )\ (?:(?!in\ |from\ ){_WORD}){{0,4}}{_PICTURE}(?!\ ?\d)
        | {_PICTURE}\ {_WORD}{{0,6}}(?:hangs|hanging|on\ {_WORD}{{1,2}}(?:wall|shelf|easel)) )\b
    | 海报 | 相框 | 广告牌 | 画中画
    | (?:拿|举|看|挂|捧|摆)着[^，。；]{{0,10}}?(?:照片|相片|画像|肖像)""",
    re.IGNORECASE | re.VERBOSE,
)


def asks_for_a_photograph(prompt: str) -> bool:
    return bool(_PHOTOGRAPH.search(_DENIED.sub("", " ".join(prompt.split()))))
