package homeassistant

import (
	"slices"
	"strings"
	"unique"
)

// A label is the part of a record that seldom changes, prepared for searching.
type label struct {
	name, class string
	entry       *entry   // nil if the entity is not registered
	place       *place   // nil if it has no area
	keys        []string // of its name and aliases
	hashes      []uint64 // of the keys
	terms       []term
}

// A term is a word that finds an entity. Words are interned, as most recur.
type term struct {
	word   unique.Handle[string]
	weight int32
}

const (
	weightName  = 4
	weightPlace = 3
	weightHint  = 2 // the id, the kind of thing, the floor
)

// classKinds are what people call the things of a device class.
var classKinds = map[string]string{
	"outlet": "plug socket 插座", "blind": "shade", "tv": "television 电视", "speaker": "音箱", "temperature": "温度", "humidity": "湿度",
	"battery": "电量", "door": "门", "garage": "门", "window": "窗户", "energy": "electricity consumption 用电", "moisture": "leak water 漏水",
}

func newLabel(r *record, reg *registry) *label {
	l := &label{name: r.displayName(), class: r.text("device_class"), entry: reg.entries[r.id]}
	names := []string{l.name}
	if l.entry != nil {
		names, l.place = append(names, l.entry.aliases...), reg.areas[l.entry.areaID]
	}
	l.keys = keys(names)
	for _, k := range l.keys {
		l.hashes = append(l.hashes, hashKey(k))
	}
	l.terms = appendTerms(nil, weightName, names...)
	l.terms = slices.Clone(appendTerms(l.terms, weightHint, r.id, l.class, r.kind().kinds, classKinds[l.class]))
	return l
}

func (r *record) displayName() string {
	if name := r.text("friendly_name"); name != "" {
		return name
	}
	_, name, _ := strings.Cut(r.id, ".")
	return strings.ReplaceAll(name, "_", " ")
}

func (l *label) placeTerms() []term {
	if l.place == nil {
		return nil
	}
	return l.place.terms
}

func (l *label) tags() []*tag {
	if l.entry == nil {
		return nil
	}
	return l.entry.tags
}

func (l *label) secondary() bool { return l.entry != nil && l.entry.secondary }

func (l *label) areaName() string {
	if l.place == nil {
		return ""
	}
	return clip(l.place.Name, maxValue)
}

func appendTerms(terms []term, weight int32, texts ...string) []term {
	for _, text := range texts {
		for _, word := range words(text) {
			handle := unique.Make(word)
			if !slices.ContainsFunc(terms, func(t term) bool { return t.word == handle }) {
				terms = append(terms, term{handle, weight})
			}
		}
	}
	return terms
}
