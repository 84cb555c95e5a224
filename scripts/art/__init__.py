"""Makes the models, pictures and sounds of the example games, with the standard library alone.

From the root of the repository:

    python3 -m scripts.art          rewrites the files that have changed, and removes extra ones
    python3 -m scripts.art --check  fails if a file is stale, missing or extra

It owns every .glb, .vox, .png and .wav file under `assets` and `tiles` in those games. `capture` and
`survival` describe the things, `formats` encodes them, and the modules beside them are the tools of both.
All chance is seeded. The daemon embeds the output, so each game has a budget of bytes.
"""
