# An ordinary menu, in both engines. Its transcripts were recorded with the first release's addon.
extends VBoxContainer

var score = 0
var speed = 1.0
var home = Vector2(1, 2)
var bag = {"key": 1.5}


func _ready():
	add(Label.new(), "Score").text = "Score: 0"
	add(Button.new(), "Continue").disabled = true
	add(LineEdit.new(), "Name")
	add(HSlider.new(), "Volume")
	add(CheckBox.new(), "Music").text = "Play music"
	add(OptionButton.new(), "Mode").add_item("Easy")
	add(LinkButton.new(), "Site").text = "Our site"
	var resume = add(Button.new(), "Resume")
	resume.toggle_mode = true
	resume.hide()
	resume.set("process_mode" if "process_mode" in resume else "pause_mode", 3 if "process_mode" in resume else 2)
	if ClassDB.class_exists("Window"):
		add(GraphEdit.new(), "Map").set("custom_minimum_size", Vector2(600, 100))  # which has buttons of its own
	GameTCP.define("settle", "Act on the buttons.", [], self, "settle")


func add(node, title):
	node.name = title
	add_child(node)
	return node


func settle():
	get_tree().paused = not $Resume.is_pressed()
	$Resume.visible = get_tree().paused
	$Resume.set_pressed(false)


func _input(event):
	if event.is_action_pressed("ui_page_up"):
		score += 1
		$Score.text = "Score: %d" % score
		print("scored")
