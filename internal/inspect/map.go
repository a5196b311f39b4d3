package inspect

import (
	"cmp"
	"math"
	"slices"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Box is a part of the ground: the least x and y, and the greatest.
type Box [4]float64

// Everywhere returns the box that holds every point.
func Everywhere() Box { return Box{math.Inf(-1), math.Inf(-1), math.Inf(1), math.Inf(1)} }

func (b Box) has(x, y float64) bool { return x >= b[0] && y >= b[1] && x <= b[2] && y <= b[3] }

// Map is a match's actors from above.
type Map struct {
	// Classes is the game's table.
	Classes []Class `json:"classes"`
	// Dots holds, by id, some of the Within actors that lie in the box or have no place.
	Dots   []Dot `json:"dots"`
	Within int   `json:"within"`
	// Sampled says that some actors were not even looked at, so that Within and
	// the classes' Seen are estimates.
	Sampled bool `json:"sampled"`
	// Bounds holds the actors that have a place, if there are any.
	Bounds *Box `json:"bounds"`
	// Eyes holds the view points of the chosen client. It is empty if there is no such client in the level.
	Eyes [][2]float64 `json:"eyes"`
}

// Class counts the actors of a class, and those that the chosen client has.
type Class struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	Seen  int    `json:"seen"`
	// Placed says that its actors stand somewhere.
	Placed bool `json:"placed"`
	Pawn   bool `json:"pawn"`
}

// Dot is one actor.
type Dot struct {
	ID uint64 `json:"id"`
	// Class is an index into the map's.
	Class int     `json:"class"`
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Yaw   float64 `json:"yaw"`
	// Player is the owning player, and Seen says that the chosen client has the actor.
	Player uint64 `json:"player,omitempty"`
	Seen   bool   `json:"seen,omitempty"`
}

// Survey makes a map from the actors that a world has looked at.
type Survey struct {
	Map
	box Box
	// groups holds two for each class: the actors that the client lacks, and those that it has.
	groups []group
}

// group keeps the dots whose ids have the highest hashes, so that the same ones stay from map to map.
type group struct {
	dots []Dot
	// least is the lowest hash that may still be kept.
	least uint64
}

func (g *group) add(d Dot) {
	if scatter(d.ID) < g.least {
		return
	}
	if g.dots = append(g.dots, d); len(g.dots) == 2*maxDots {
		g.keep(maxDots)
		g.least = scatter(g.dots[maxDots-1].ID)
	}
}

func (g *group) keep(n int) {
	if len(g.dots) > n {
		slices.SortFunc(g.dots, func(a, b Dot) int { return cmp.Compare(scatter(b.ID), scatter(a.ID)) })
		g.dots = g.dots[:n]
	}
}

// NewSurvey starts a map of the actors within a box.
func NewSurvey(classes []*schema.Class, within Box) *Survey {
	s := &Survey{Map: Map{Dots: []Dot{}, Eyes: [][2]float64{}}, box: within, groups: make([]group, 2*len(classes))}
	for _, c := range classes {
		s.Classes = append(s.Classes, Class{Name: c.Name, Placed: c.Physical(), Pawn: c.Kind == troupepb.ActorOptions_PAWN})
	}
	return s
}

// Strides returns, for each class, how many actors each that is looked at stands
// for. It goes by the classes' Count.
func (s *Survey) Strides() []int {
	total, strides := 0, make([]int, len(s.Classes))
	for _, c := range s.Classes {
		total += c.Count
	}
	for i, c := range s.Classes {
		if strides[i] = 1; c.Count > Batch {
			strides[i] = (total + surveyed - 1) / surveyed
		}
	}
	return strides
}

// Add takes an actor that stands for stride of its class.
func (s *Survey) Add(d Dot, stride int) {
	class, group := &s.Classes[d.Class], 2*d.Class
	if s.Sampled = s.Sampled || stride > 1; d.Seen {
		class.Seen, group = class.Seen+stride, group+1
	}
	if class.Placed {
		if s.Bounds == nil {
			s.Bounds = &Box{d.X, d.Y, d.X, d.Y}
		}
		b := s.Bounds
		*b = Box{min(b[0], d.X), min(b[1], d.Y), max(b[2], d.X), max(b[3], d.Y)}
	}
	if !class.Placed || s.box.has(d.X, d.Y) {
		s.Within += stride
		s.groups[group].add(d)
	}
}

// Finish returns the map. If there are too many dots, each class keeps a fair
// share of them, and so do the actors of it that the client has.
func (s *Survey) Finish() Map {
	slices.SortStableFunc(s.groups, func(a, b group) int { return len(a.dots) - len(b.dots) })
	for i, g := range s.groups {
		g.keep((maxDots - len(s.Dots)) / (len(s.groups) - i))
		s.Dots = append(s.Dots, g.dots...)
	}
	slices.SortFunc(s.Dots, func(a, b Dot) int { return cmp.Compare(a.ID, b.ID) })
	// A tick between two batches may have moved an actor within its class's list.
	s.Dots = slices.CompactFunc(s.Dots, func(a, b Dot) bool { return a.ID == b.ID })
	for i := range s.Dots {
		d := &s.Dots[i]
		d.X, d.Y, d.Yaw = math.Round(d.X*1000)/1000, math.Round(d.Y*1000)/1000, math.Round(d.Yaw)
	}
	return s.Map
}

func scatter(id uint64) uint64 {
	const golden = 0x9E3779B97F4A7C15
	id *= golden
	return (id ^ id>>32) * golden
}
