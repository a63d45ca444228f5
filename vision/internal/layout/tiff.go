package layout

import (
	"encoding/binary"
	"image"
)

// TIFF returns the pages as one uncompressed file, the only form in which
// tesseract takes several from a pipe.
func TIFF(pages []*image.Gray) []byte {
	le := binary.LittleEndian
	file := []byte("II*\x00")
	for _, p := range pages {
		const long = 4 // the type of each field
		w, h, pixels := p.Rect.Dx(), p.Rect.Dy(), len(file)+4
		padding := len(p.Pix) % 2
		file = le.AppendUint32(file, uint32(pixels+len(p.Pix)+padding)) // where the page's fields are
		file = append(append(file, p.Pix...), make([]byte, padding)...)
		fields := [][2]int{
			{256, w}, {257, h}, {258, 8}, // bits a pixel
			{259, 1}, {262, 1}, // not compressed; zero is black
			{273, pixels}, {278, h}, {279, len(p.Pix)}, // one strip
		}
		file = le.AppendUint16(file, uint16(len(fields)))
		for _, f := range fields {
			file = le.AppendUint16(le.AppendUint16(file, uint16(f[0])), long)
			file = le.AppendUint32(le.AppendUint32(file, 1), uint32(f[1]))
		}
	}
	return le.AppendUint32(file, 0)
}
