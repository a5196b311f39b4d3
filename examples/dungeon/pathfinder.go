package dungeon

// pathfinder searches once for each goal, however many monsters head there.
// It is a mutable service, and not a shared one, because each match opens its own doors.
type pathfinder struct {
	opened map[tile]bool
	// routes holds, by goal, the next tile from each that can reach it.
	routes map[tile]map[tile]tile
}

func newPathfinder() *pathfinder {
	return &pathfinder{opened: map[tile]bool{}, routes: map[tile]map[tile]tile{}}
}

func (p *pathfinder) open(door tile) {
	p.opened[door] = true
	clear(p.routes)
}

// next returns the first step of a shortest way, or false if there is none.
func (p *pathfinder) next(from, goal tile) (tile, bool) {
	if p.routes[goal] == nil {
		p.routes[goal] = p.search(goal)
	}
	step, ok := p.routes[goal][from]
	return step, ok
}

func (p *pathfinder) search(goal tile) map[tile]tile {
	route := map[tile]tile{goal: goal}
	for queue := []tile{goal}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if t.solid() || t.is('D') && !p.opened[t] {
			continue
		}
		for _, n := range []tile{{t.x + 1, t.y}, {t.x - 1, t.y}, {t.x, t.y + 1}, {t.x, t.y - 1}} {
			if _, seen := route[n]; !seen {
				route[n] = t
				queue = append(queue, n)
			}
		}
	}
	return route
}
