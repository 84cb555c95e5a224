-- Attributes, effects and tags, with `speed` and `jump` acting on walkers. The functions are in effects.luau.

require("./pace")

return require("./effects")
