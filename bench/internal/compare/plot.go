package compare

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The plot's size and the edges of its frame, in pixels.
const (
	width, height            = 760, 420
	left, right, top, bottom = 60, 560, 64, 364
	// failedY is the line above the frame on which a series with no figure is marked.
	failedY = top - 16
	legendX = right + 28
)

// The plot has no background, so every colour is a middle tone that shows on white and on black.
const ink = "#747d88"

// pen is how a server is drawn. The dashes tell servers apart without colour.
type pen struct{ colour, dashes string }

func pens() []pen {
	return []pen{{"#2f81f7", "none"}, {"#d9640f", "9 4"}, {"#1f9d61", "2 4"}, {"#b062d6", "10 4 2 4"}}
}

// plot returns an SVG of each server's median lateness against the number of matches.
func plot(r results) string {
	c := &canvas{most: r.matches[len(r.matches)-1], low: 0, high: 1}
	for _, server := range r.servers {
		for _, matches := range r.matches {
			if v, ok := r.series(server, matches).median(lateKey); ok {
				c.low, c.high = min(c.low, math.Floor(decades(v))), max(c.high, math.Ceil(decades(v)))
			}
		}
	}
	const title = "Tick lateness at the 99th percentile, in ms (lower is better)"
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="sans-serif" font-size="14" fill="%s">`, width, height, ink)
	c.add(`<title>%s</title>`, title)
	c.add(`<text x="%d" y="22" font-size="16" font-weight="bold">%s</text>`, left, title)
	c.axes(r.matches)
	legendY := float64(top + 8)
	for i, server := range r.servers {
		p := pens()[i%len(pens())]
		c.add(`<g stroke="%s" fill="%[1]s" stroke-width="2">`, p.colour)
		c.curve(r, i, p)
		c.add(`<path d="M%d %.1fh36" stroke-dasharray="%s"/>`, legendX, legendY, p.dashes)
		c.add(`</g>`)
		c.text(legendX+44, legendY, "start", server)
		legendY += 24
	}
	c.add(`<g stroke="%s" stroke-width="2">`, ink)
	c.dot(legendX+18, legendY+16, true)
	c.dot(legendX+18, legendY+40, false)
	c.cross(legendX+18, legendY+64)
	c.add(`</g>`)
	for i, meaning := range []string{"Good runs", "Overload or fault", "No figure"} {
		c.text(legendX+44, legendY+16+24*float64(i), "start", meaning)
	}
	c.add(`</svg>`)
	return c.String()
}

// decades returns the logarithm of a lateness. What is below a timer's precision counts as that.
func decades(ms float64) float64 { return math.Log10(max(ms, 0.1)) }

// canvas is an SVG whose frame spans up to most matches, and the powers of ten from low to high.
type canvas struct {
	strings.Builder
	most      int
	low, high float64
}

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) x(matches int) float64 {
	return left + (right-left-20)*float64(matches)/float64(c.most)
}

func (c *canvas) y(ms float64) float64 {
	return bottom - (bottom-top)*(decades(ms)-c.low)/(c.high-c.low)
}

// text writes a label whose middle is at the height y.
func (c *canvas) text(x, y float64, anchor, text string) {
	c.add(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y+5, anchor, html.EscapeString(text))
}

func (c *canvas) dot(x, y float64, filled bool) {
	if filled {
		c.add(`<circle cx="%.1f" cy="%.1f" r="3.5"/>`, x, y)
	} else {
		c.add(`<circle cx="%.1f" cy="%.1f" r="6" fill="none"/>`, x, y)
	}
}

func (c *canvas) cross(x, y float64) { c.add(`<path d="M%.1f %.1fl10 10m0 -10l-10 10"/>`, x-5, y-5) }

func (c *canvas) axes(matches []int) {
	for power := c.low; power <= c.high; power++ {
		for _, step := range []float64{1, 2, 5} {
			if ms := step * math.Pow(10, power); step == 1 || power < c.high {
				c.add(`<path d="M%d %.1fH%d" stroke="%s" stroke-opacity="0.25"/>`, left, c.y(ms), right, ink)
				c.text(left-8, c.y(ms), "end", fmt.Sprintf("%.6g", ms))
			}
		}
	}
	c.add(`<path d="M%d %dV%dH%d" fill="none" stroke="%s"/>`, left, top, bottom, right, ink)
	labelled := math.Inf(-1)
	for _, n := range matches {
		c.add(`<path d="M%.1f %dv5" stroke="%s"/>`, c.x(n), bottom, ink)
		if c.x(n)-labelled >= 30 { // Closer labels would overlap.
			labelled = c.x(n)
			c.text(labelled, bottom+16, "middle", fmt.Sprint(n))
		}
	}
	c.text((left+right)/2, bottom+40, "middle", "Arena matches on one core")
}

// curve draws one server. Its line breaks where there is no figure.
func (c *canvas) curve(r results, server int, p pen) {
	path, move := "", "M"
	for _, matches := range r.matches {
		s := r.series(r.servers[server], matches)
		if v, ok := s.median(lateKey); ok {
			c.dot(c.x(matches), c.y(v), s.sound())
			path, move = path+fmt.Sprintf("%s%.1f %.1f", move, c.x(matches), c.y(v)), "L"
		} else if move = "M"; len(s) > 0 {
			c.cross(c.x(matches)+12*float64(server)-6*float64(len(r.servers)-1), failedY)
		}
	}
	c.add(`<path d="%s" fill="none" stroke-dasharray="%s"/>`, path, p.dashes)
}
