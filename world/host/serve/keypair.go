package serve

import (
	"crypto/tls"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"
)

// keyPair is a certificate that is read again when its files change, so that a
// renewal needs no restart.
type keyPair struct {
	certFile, keyFile string
	log               *zap.Logger

	mu      sync.Mutex
	current *tls.Certificate
	// read holds when each file had been modified at the last attempt.
	read [2]time.Time
}

func (p *keyPair) modified() (times [2]time.Time) {
	for i, file := range [...]string{p.certFile, p.keyFile} {
		if info, err := os.Stat(file); err == nil {
			times[i] = info.ModTime()
		}
	}
	return times
}

func (p *keyPair) load() error {
	p.read = p.modified()
	pair, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
	if err == nil {
		p.current = &pair
	}
	return err
}

func (p *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.modified() != p.read {
		if err := p.load(); err != nil {
			p.log.Warn("the changed certificate cannot be used, so the last one stays", zap.Error(err))
		}
	}
	return p.current, nil
}
