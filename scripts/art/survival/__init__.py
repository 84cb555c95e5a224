"""The art of Survival."""

from ..block_sounds import block_sounds
from ..formats import gltf, png, vox, wav
from ..picture import icon
from ..portrait import portrait
from . import avatars, models, monsters, props, sprites
from .icons import ICONS
from .sounds import sounds
from .tiles import tiles


def files() -> dict[str, bytes]:
    """Each file, by its path in the game's folder."""
    out = {
        "assets/monsters/wisp.png": png.encode(sprites.wisp()),
        "assets/sprites/flame.png": png.encode(sprites.flame()),
        "assets/sprites/spark.png": png.encode(sprites.spark()),
    }
    for avatar in [avatars.knight(), avatars.ranger(), avatars.mage()]:
        out[f"assets/avatars/{avatar.name}.glb"] = gltf.encode(avatar)
        out[f"assets/avatars/{avatar.name}.png"] = png.encode(portrait(avatar))
    for monster in [monsters.ghoul(), monsters.brute()]:
        out[f"assets/monsters/{monster.name}.glb"] = gltf.encode(monster)
    for model in [models.chest(), models.crystal(), models.sword(), models.axe(), models.wand()]:
        out[f"assets/models/{model.name}.glb"] = gltf.encode(model)
    for prop in [props.gate, props.logs]:
        out[f"assets/models/{prop.__name__}.vox"] = vox.encode(prop())
    for name, art in ICONS.items():
        out[f"assets/icons/{name}.png"] = png.encode(icon(art))
    for name, sound in (sounds() | block_sounds("grass", "soil", "sand", "stone", "wood")).items():
        out[f"assets/sounds/{name}.wav"] = wav.encode(sound)
    for name, tile in tiles().items():
        out[f"tiles/{name}.png"] = png.encode(tile)
    return out
