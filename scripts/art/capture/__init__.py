"""The art of Capture the Flag."""

from ..block_sounds import block_sounds
from ..formats import gltf, png, vox, wav
from ..picture import icon
from ..portrait import portrait
from . import avatars, models, props
from .icons import ICONS
from .sounds import sounds
from .tiles import tiles


def files() -> dict[str, bytes]:
    """Each file, by its path in the game's folder."""
    out = {}
    # A portrait has a colour that is neither team's.
    for avatar, tint in [
        (avatars.soldier(), 0x8CA85A),
        (avatars.scout(), 0x3CC0A8),
        (avatars.robot(), 0xF5A83C),
    ]:
        out[f"assets/avatars/{avatar.name}.glb"] = gltf.encode(avatar)
        out[f"assets/avatars/{avatar.name}.png"] = png.encode(portrait(avatar, tint))
    for model in [models.flag(), models.blaster(), models.hover()]:
        out[f"assets/models/{model.name}.glb"] = gltf.encode(model)
    for prop in [props.grenade, props.medkit, props.stand, props.pad]:
        out[f"assets/models/{prop.__name__}.vox"] = vox.encode(prop())
    for name, art in ICONS.items():
        out[f"assets/icons/{name}.png"] = png.encode(icon(art))
    for name, sound in (sounds() | block_sounds("grass", "soil", "sand", "stone", "wood", "metal")).items():
        out[f"assets/sounds/{name}.wav"] = wav.encode(sound)
    for name, tile in tiles().items():
        out[f"tiles/{name}.png"] = png.encode(tile)
    return out
