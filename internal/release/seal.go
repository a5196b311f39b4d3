package release

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// sealSuffix ends the name of the file, beside a record's folder, that has the checksums of all that is in it.
const sealSuffix = ".sha256"

var releaseName = regexp.MustCompile(`^v\d+(\.\d+){0,2}$`)

// releases returns the names that have a record or a seal in a folder.
func releases(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), sealSuffix); releaseName.MatchString(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

func checksums(record string) (facts, error) {
	sums, files := facts{}, os.DirFS(record)
	return sums, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		sums.add(name, "%x", sha256.Sum256(data))
		return err
	})
}

func seal(record string) error {
	sums, err := checksums(record)
	if err != nil {
		return err
	}
	return sums.write(record + sealSuffix)
}

// checkSeal fails if a file of a record has been changed, added or removed.
func checkSeal(record string) error {
	sealed, errSeal := readFacts(record + sealSuffix)
	sums, errSums := checksums(record)
	var changed []string
	for _, loss := range slices.Concat(sealed.lost(sums), sums.lost(sealed)) {
		name, _, _ := strings.Cut(strings.TrimPrefix(loss, "- "), ": ")
		changed = append(changed, name)
	}
	slices.Sort(changed)
	err := errors.Join(errSeal, errSums)
	if err == nil && len(changed) > 0 {
		err = fmt.Errorf("it differs in %s", strings.Join(slices.Compact(changed), ", "))
	}
	if err != nil {
		return fmt.Errorf("the record of %s is not as it was released: %w; restore it, and change the code instead", filepath.Base(record), err)
	}
	return nil
}
