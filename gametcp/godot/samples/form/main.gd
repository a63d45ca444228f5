# A form with a dialog. It knows nothing of the addon.
extends VBoxContainer

const ROLL = "user://roll.cfg"
const TRADES = ["Smith", "Scribe", "Sailor"]
const GEAR = ["Rope", "Lantern", "Map"]

var roll = ConfigFile.new()


func _ready():
	if roll.load(ROLL) == OK:
		$Status.text = "Welcome back, %s." % roll.get_value("member", "name")
	for trade in TRADES:
		$Pages/Member/Trade.add_item(trade)
	for gear in GEAR:
		$Pages/Pack/Gear.add_item(gear)
	on($Pages/Member/Name, "text_changed", "check")
	on($Pages/Member/Oath, "toggled", "check")
	on($Join, "pressed", "ask")
	on($Leave, "pressed", "leave")
	on($Confirm, "confirmed", "join")


# Connects a signal in either engine.
func on(source, event, method):
	if Engine.get_version_info().major < 4:
		source.call("connect", event, self, method)
	else:
		source.call("connect", event, get(method))


func check(_value):
	$Filled.value = int($Pages/Member/Name.text != "") + int($Pages/Member/Oath.is_pressed())
	$Join.disabled = $Filled.value < $Filled.max_value


func ask():
	$Confirm.dialog_text = "Join as %s the %s?" % [$Pages/Member/Name.text, $Pages/Member/Trade.text]
	$Confirm.popup_centered()


func join():
	roll.set_value("member", "name", $Pages/Member/Name.text)
	roll.save(ROLL)
	var chosen = $Pages/Pack/Gear.get_selected_items()
	$Status.text = "You are a member, with courage %d and %s." % [$Pages/Member/Courage.value, GEAR[chosen[0]] if chosen.size() > 0 else "nothing"]


func leave():
	print("Farewell.")
	get_tree().quit()
