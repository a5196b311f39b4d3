package harness

// Placement says where a run's processes were.
type Placement struct {
	// Cores holds the server's and then the driver's if they were Pinned. If not, NotPinned says why.
	Pinned    bool   `json:"pinned"`
	Cores     []int  `json:"cores,omitempty"`
	NotPinned string `json:"not_pinned,omitempty"`
}

// place chooses a number of cores, if the system allows.
func place(n int) Placement {
	cores, err := ChooseCores(n)
	if err != nil {
		return Placement{NotPinned: err.Error()}
	}
	return Placement{Pinned: true, Cores: cores}
}
