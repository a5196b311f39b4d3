package main

import "sync"

// database stands for what the service has already: sessions and accounts.
type database struct {
	mu       sync.Mutex
	sessions map[string]string
	accounts map[string]account
}

type account struct {
	wins   int32
	banned bool
}

func newDatabase() *database {
	return &database{
		sessions: map[string]string{"ann-session": "ann", "bob-session": "bob", "eve-session": "eve"},
		accounts: map[string]account{"ann": {wins: 2}, "bob": {}, "eve": {banned: true}},
	}
}

func (d *database) account(id string) account {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.accounts[id]
}

func (d *database) addWin(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	a := d.accounts[id]
	a.wins++
	d.accounts[id] = a
}
