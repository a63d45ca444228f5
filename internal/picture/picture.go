// Package picture prepares the pixels of a screen or a camera for a model or for OCR.
package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
)

// RGBA returns img itself if it is an *image.RGBA, and otherwise a copy.
func RGBA(img image.Image) *image.RGBA {
	switch img := img.(type) {
	case *image.RGBA:
		return img
	case *image.NRGBA:
		if img.Opaque() { // the same bytes
			return (*image.RGBA)(img)
		}
	}
	return Clone(img)
}

// Clone returns a copy of img.
func Clone(img image.Image) *image.RGBA {
	dst := image.NewRGBA(img.Bounds())
	draw.Draw(dst, dst.Rect, img, dst.Rect.Min, draw.Src)
	return dst
}

// Row returns the pixels of img's row y, counted from its top.
func Row(img *image.RGBA, y int) []byte {
	return img.Pix[y*img.Stride:][:4*img.Rect.Dx()]
}

// Plain returns img's colour, if it has only one.
func Plain(img *image.RGBA) (c color.RGBA, plain bool) {
	if img.Rect.Empty() {
		return c, false
	}
	first := Row(img, 0)
	plain = bytes.Equal(first[4:], first[:len(first)-4])
	for y := 1; plain && y < img.Rect.Dy(); y++ {
		plain = bytes.Equal(Row(img, y), first)
	}
	return img.RGBAAt(img.Rect.Min.X, img.Rect.Min.Y), plain
}

// JPEG encodes img within both limits. It gives up quality before size.
func JPEG(img *image.RGBA, maxEdge, maxBytes int) (data []byte, size image.Point, err error) {
	long := max(img.Rect.Dx(), img.Rect.Dy())
	var b bytes.Buffer
	for edge := min(long, maxEdge); edge > 0; edge = edge * 3 / 4 {
		size = img.Rect.Size().Mul(edge).Div(long)
		size = image.Pt(max(size.X, 1), max(size.Y, 1))
		small := Shrink(img, size)
		for _, quality := range []int{80, 50} {
			b.Reset()
			if err := jpeg.Encode(&b, small, &jpeg.Options{Quality: quality}); err != nil {
				return nil, size, err
			}
			if b.Len() <= maxBytes {
				return b.Bytes(), size, nil
			}
		}
	}
	return nil, size, fmt.Errorf("no image fits in %d bytes", maxBytes)
}

// A span is the source pixels under one target pixel. Its weights sum to 256.
type span struct {
	first   int
	weights []uint64
}

func spans(from, to int) []span {
	list := make([]span, to)
	for i := range list {
		start, end := i*from, (i+1)*from // in 1/to of a source pixel
		list[i].first = start / to
		for p, given := start/to, 0; p*to < end; p++ {
			upTo := (min((p+1)*to, end) - start) * 256 / from
			list[i].weights = append(list[i].weights, uint64(upTo-given))
			given = upTo
		}
	}
	return list
}

const lanes, half = 0x00ff00ff00ff00ff, 0x0080008000800080

// addRows adds two weighted rows to sums, which halves the passes over them.
func addRows(sums []uint64, a, b []byte, weightA, weightB uint64) {
	const low = 0xffffffff
	le, x := binary.LittleEndian, 0
	for ; x+1 < len(sums); x += 2 { // two pixels at a time
		u, v := le.Uint64(a[4*x:4*x+8]), le.Uint64(b[4*x:4*x+8])
		rb, ga := u&lanes*weightA+v&lanes*weightB, u>>8&lanes*weightA+v>>8&lanes*weightB
		sums[x] += rb&low | ga<<32
		sums[x+1] += rb>>32 | ga&^low
	}
	if x < len(sums) {
		u, v := uint64(le.Uint32(a[4*x:])), uint64(le.Uint32(b[4*x:]))
		sums[x] += (u|u<<24)&lanes*weightA + (v|v<<24)&lanes*weightB
	}
}

// Shrink scales src down by averaging areas, which keeps small text legible at
// a fraction of a cubic filter's cost. It works on four 16-bit lanes at a time.
func Shrink(src *image.RGBA, size image.Point) *image.RGBA {
	if size == src.Rect.Size() {
		return src
	}
	dst := image.NewRGBA(image.Rectangle{Max: size})
	columns := shares(src.Rect.Dx(), size.X)
	sums := make([]uint64, src.Rect.Dx()) // lanes R, B, G, A
	for y, rows := range spans(src.Rect.Dy(), size.Y) {
		clear(sums)
		for i := 0; i < len(rows.weights); i += 2 {
			j, second := i, uint64(0)
			if i+1 < len(rows.weights) {
				j, second = i+1, rows.weights[i+1]
			}
			addRows(sums, Row(src, rows.first+i), Row(src, rows.first+j), rows.weights[i], second)
		}
		narrow(Row(dst, y), sums, columns)
	}
	return dst
}

// A share is a source pixel's weights in a target pixel and, if it ends that one, in the next.
type share struct {
	weight, next uint16
	ends         bool
}

func shares(from, to int) []share {
	list := make([]share, from)
	for _, s := range spans(from, to) {
		for i, weight := range s.weights {
			if p := &list[s.first+i]; p.ends {
				p.next = uint16(weight)
			} else {
				p.weight, p.ends = uint16(weight), i == len(s.weights)-1
			}
		}
	}
	return list
}

// narrow writes a row of sums as pixels, in one pass over it.
func narrow(out []byte, sums []uint64, columns []share) {
	v := uint64(half)
	for x, column := range columns[:len(sums)] {
		mean := (sums[x] + half) >> 8 & lanes
		if v += mean * uint64(column.weight); column.ends {
			v = v >> 8 & lanes
			binary.LittleEndian.PutUint32(out, uint32(v|v>>24))
			out, v = out[4:], half+mean*uint64(column.next)
		}
	}
}
