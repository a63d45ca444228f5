package gametcp

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// The bytes that .NET's BinaryWriter.Write(string) writes.
func TestFrameBytes(t *testing.T) {
	long := strings.Repeat("x", 300)
	for text, want := range map[string]string{
		"":          "\x00",
		"game_quit": "\x09game_quit",
		replyBusy:   "\x06\xe6\xad\xa3\xe5\xbf\x99",
		long:        "\xac\x02" + long,
	} {
		if got := string(appendFrame(nil, text)); got != want {
			t.Errorf("appendFrame(%q) = %q, want %q", text, got, want)
		}
	}
}

// FuzzReadFrame checks the reader, fed a byte at a time, against plain slicing.
func FuzzReadFrame(f *testing.F) {
	const limit = 200
	for _, seed := range []string{"", "\x00", "\x02ab\x01c", "\x05ab", "\x80", "\x81\x00a", "\xc9\x01", "\xc8\x01" + strings.Repeat("é", 100), strings.Repeat("\xff", 11)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := bufio.NewReaderSize(iotest.OneByteReader(bytes.NewReader(data)), 16)
		for {
			got, err := readFrame(r, limit)
			size, n := binary.Uvarint(data)
			if n <= 0 || size > limit || int(size) > len(data)-n {
				if err == nil || errors.Is(err, io.EOF) != (len(data) == 0) || errors.Is(err, errOversized) != (size > limit) {
					t.Fatalf("at %q: got %q, %v", data, got, err)
				}
				return
			}
			if want := string(data[n : n+int(size)]); got != want || err != nil {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
			data = data[n+int(size):]
		}
	})
}

func FuzzReadLine(f *testing.F) {
	const limit = 40
	for _, seed := range []string{"", "a\n\nb", strings.Repeat("x", 40) + "\n", strings.Repeat("x", 41) + "\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		r := bufio.NewReaderSize(strings.NewReader(data), 16)
		for {
			got, err := readLine(r, limit)
			want, rest, whole := strings.Cut(data, "\n")
			if !whole || len(want) > limit {
				if err == nil || errors.Is(err, io.EOF) != (data == "") {
					t.Fatalf("at %q: got %q, %v", data, got, err)
				}
				return
			}
			if got != want || err != nil {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
			data = rest
		}
	})
}

func TestParseReply(t *testing.T) {
	r := parseReply("c", "a\xff\n[EARLIER] [EXCEPTION] old\n[IMAGE] image/png AQI=\n[IMAGE] image/png ?\n[IMAGE] loaded")
	if want := "a\uFFFD\n[EARLIER] [EXCEPTION] old\n[IMAGE] image/png ?\n[IMAGE] loaded"; r.Text != want || r.Failed {
		t.Errorf("got %+v, want the text %q and no failure", r, want)
	}
	if len(r.Images) != 1 || r.Images[0].MIMEType != "image/png" || string(r.Images[0].Data) != "\x01\x02" {
		t.Errorf("images: %+v", r.Images)
	}
	if !parseReply("c", "a\n[EXCEPTION] b").Failed {
		t.Error("an exception is no failure")
	}
}
