package gametcp

import (
	"encoding/base64"
	"strings"
)

// A Reply is the game's answer to one command.
type Reply struct {
	// Command is the command that it answers. It is empty only for a frame,
	// from [Client.Late], that the game sent unasked.
	Command string
	// Text is what the game logged while the command ran. Lines from before
	// the command come first, and start with "[EARLIER]".
	Text string
	// Failed reports that a line of Text starts with "[EXCEPTION]".
	Failed bool
	Images []Image

	catalog string // JSON, if the reply lists the game's commands
}

// An Image is an encoded picture in a [Reply].
type Image struct {
	MIMEType string
	Data     []byte
}

func parseReply(command, frame string) *Reply {
	r := &Reply{Command: command, Text: strings.ToValidUTF8(frame, "\uFFFD")}
	if !strings.Contains(frame, "[") {
		return r
	}
	var text []string
	for line := range strings.SplitSeq(r.Text, "\n") {
		if img, ok := parseImage(line); ok {
			r.Images = append(r.Images, img)
		} else if strings.HasPrefix(line, markCommands+" {") {
			r.catalog = line[len(markCommands):]
		} else {
			r.Failed = r.Failed || strings.HasPrefix(line, markException)
			text = append(text, line)
		}
	}
	r.Text = strings.Join(text, "\n")
	return r
}

func parseImage(line string) (Image, bool) {
	if !strings.HasPrefix(line, markImage+" image/") {
		return Image{}, false
	}
	mimeType, encoded, _ := strings.Cut(line[len(markImage)+1:], " ")
	data, err := base64.StdEncoding.DecodeString(encoded)
	return Image{mimeType, data}, err == nil && len(data) > 0
}

// overdue ends the exception of a command that has passed its game's own deadline.
const overdue = "; it may still take effect"
