-- Declares all of the ready-made classes. docs/levels.md lists them.

require("./classes/places")
require("./classes/triggers")
require("./classes/pickups")
require("./classes/movers")
require("./classes/projectiles")
require("./classes/waves")
require("./classes/decor")

return {}
