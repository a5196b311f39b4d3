// Package keypair reads a TLS certificate again when its files change, so that a
// renewal needs no restart.
package keypair

import (
	"crypto/tls"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"
)

// retryInterval separates the attempts at files that could not be used. Not every cure
// shows in their times: a change of owner does not, nor a descriptor that comes free.
const retryInterval = time.Second

// Pair is a certificate and its key. It is safe for concurrent use.
type Pair struct {
	certFile, keyFile string
	log               *zap.Logger

	mu      sync.Mutex
	current *tls.Certificate
	// read holds when each file had been modified at the last attempt.
	read [2]time.Time
	// retry is when to try again, or zero if that attempt succeeded.
	retry time.Time
}

// Load reads two PEM files. The log is told of later versions that cannot be used.
func Load(certFile, keyFile string, log *zap.Logger) (*Pair, error) {
	p := &Pair{certFile: certFile, keyFile: keyFile, log: log}
	return p, p.load()
}

func (p *Pair) modified() (times [2]time.Time) {
	for i, file := range [...]string{p.certFile, p.keyFile} {
		if info, err := os.Stat(file); err == nil {
			times[i] = info.ModTime()
		}
	}
	return times
}

func (p *Pair) load() error {
	p.read = p.modified()
	pair, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
	if err != nil {
		p.retry = time.Now().Add(retryInterval)
		return err
	}
	p.current, p.retry = &pair, time.Time{}
	return nil
}

// Current returns the newest version that can be used.
func (p *Pair) Current() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	changed := p.modified() != p.read
	if changed || !p.retry.IsZero() && !time.Now().Before(p.retry) {
		if err := p.load(); err != nil && changed {
			p.log.Warn("the changed certificate cannot be used, so the last one stays", zap.Error(err))
		}
	}
	return p.current
}

// Get is for the GetCertificate of a tls.Config.
func (p *Pair) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.Current(), nil }
