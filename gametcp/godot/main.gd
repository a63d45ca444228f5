# A game of labels and buttons, which the addon can play without any help. The
# lines with GameTCP add a response point and three commands of the game's own.
extends VBoxContainer

const FADE_FRAMES = 10
const ROOMS = {
	"gate": ["A vault door stands ajar.", [["Step inside", "hall"], ["Walk away", "home"]]],
	"hall": ["Coins glitter at the foot of a stair.", [["Take the stair", "treasury"], ["Go back", "gate"]]],
	"treasury": ["You find the crown. The end.", []],
	"home": ["You sleep soundly, and poor. The end.", []],
}

var room = "gate"
var gold = 0
var frames = 0
var fade = 0


func _ready():
	for i in $Options.get_child_count():
		var button = $Options.get_child(i)
		if Engine.get_version_info().major < 4:
			button.call("connect", "pressed", self, "choose", [i])
		else:
			button.call("connect", "pressed", get("choose").bind(i))
	GameTCP.define("add_gold", "Give the player gold.", [{"name": "amount", "type": "integer", "minimum": 1}], self, "add_gold")
	GameTCP.define("debug_script_error", "Run a script that has a bug.", [], self, "script_error")
	GameTCP.define("debug_crash", "Kill the engine.", [], self, "crash")
	show_room()


func _process(_delta):
	frames += 1
	if fade > 0:
		fade -= 1
		if fade == 0:
			show_room()
			GameTCP.respond()  # it is the player's turn again


func _input(event):
	if event.is_action_pressed("ui_accept"):
		print("You whistle.")


func choose(index):
	room = ROOMS[room][1][index][1]
	print("Entering the ", room, ".")
	fade = FADE_FRAMES
	GameTCP.hold()  # the reply waits for the fade


func show_room():
	$Story.text = ROOMS[room][0]
	var options = ROOMS[room][1]
	for i in $Options.get_child_count():
		$Options.get_child(i).visible = i < options.size()
		if i < options.size():
			$Options.get_child(i).text = options[i][0]


func add_gold(amount):
	gold += amount
	print("Gold: ", gold)


func script_error():
	var chest = null
	print("Opening a chest that is not there.")
	chest.open()


func crash():
	print("The floor gives way.")
	OS.kill(OS.get_process_id())
