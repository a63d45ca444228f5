# Dodge falling rocks, in real time and at random. It knows nothing of the addon.
extends Node2D

const KEYS = {"left": KEY_A, "right": KEY_D, "jump": KEY_SPACE, "menu": KEY_ESCAPE}
const SPEED = 240.0
const GROUND = 440.0
const GRAVITY = 900.0
const REACH = 24.0

var dodged = 0
var rise = 0.0
var wind = RandomNumberGenerator.new()


func _ready():
	randomize()
	wind.randomize()
	for action in KEYS:
		var key = InputEventKey.new()
		key.set("scancode" if "scancode" in key else "keycode", KEYS[action])
		InputMap.add_action(action)
		InputMap.action_add_event(action, key)
	on($HUD/Lines/Start, "pressed", "start")
	on($HUD/Lines/Resume, "pressed", "resume")
	on($Spawner, "timeout", "drop_rock")
	$Player.add_child(square(Color(0.3, 0.8, 1)))


# Connects a signal in either engine.
func on(source, event, method):
	if Engine.get_version_info().major < 4:
		source.call("connect", event, self, method)
	else:
		source.call("connect", event, get(method))


func square(color):
	var shape = Polygon2D.new()
	shape.polygon = [Vector2(-12, -12), Vector2(12, -12), Vector2(12, 12), Vector2(-12, 12)]
	shape.color = color
	return shape


func start():
	$HUD/Lines/Start.hide()
	$HUD/Lines/Health.value = 3
	$Spawner.start()


func resume():
	$HUD/Lines/Resume.hide()
	get_tree().paused = false


func drop_rock():
	var rock = square(Color(0.8, 0.5, 0.3))
	rock.name = "Rock"
	rock.position = Vector2(randf() * 640, 0)
	rock.set_meta("velocity", Vector2(wind.randf_range(-60, 60), 200 + randi() % 200))
	rock.add_to_group("rocks")
	add_child(rock, true)


func _unhandled_input(event):
	if event.is_action_pressed("menu"):
		$HUD/Lines/Resume.show()
		get_tree().paused = true


# Rocks move in drawn frames, and the player in physics frames: a replay needs both.
func _process(delta):
	for rock in get_tree().get_nodes_in_group("rocks"):
		rock.position += rock.get_meta("velocity") * delta
		if rock.position.distance_to($Player.position) < REACH:
			rock.queue_free()
			hit()
		elif rock.position.y > 480:
			rock.queue_free()
			dodged += 1
			$HUD/Lines/Score.text = "Dodged: %d" % dodged


func _physics_process(delta):
	if Input.is_action_just_pressed("jump") and $Player.position.y == GROUND:
		print("You jump.")
		rise = 400.0
	rise -= GRAVITY * delta
	var run = (Input.get_action_strength("right") - Input.get_action_strength("left")) * SPEED
	$Player.position = Vector2(clamp($Player.position.x + run * delta, 0, 640), min($Player.position.y - rise * delta, GROUND))


func hit():
	print("A rock hits you.")
	$HUD/Lines/Health.value -= 1
	if $HUD/Lines/Health.value == 0:
		$Spawner.stop()
		$HUD/Lines/Start.show()
