package starter

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// install copies all of files into a folder, or none.
func install(files fs.FS, dir string) error {
	var present []string
	err := eachFile(files, func(path string, _ []byte) error {
		if _, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(path))); err == nil {
			present = append(present, path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(present) > 0 {
		return fmt.Errorf("%s already has %s, so nothing was written; name a new folder, or move those away", dir, strings.Join(present, ", "))
	}
	var made creations
	err = eachFile(files, func(path string, data []byte) error {
		return made.file(filepath.Join(dir, filepath.FromSlash(path)), data)
	})
	if err != nil {
		for _, path := range slices.Backward(made) {
			_ = os.Remove(path) // The first error is the one to report.
		}
		return fmt.Errorf("cannot write the game: %w; name another folder", err)
	}
	return nil
}

// creations holds the files and folders that were made, oldest first.
type creations []string

func (c *creations) file(path string, data []byte) error {
	if err := c.folder(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*c = append(*c, path)
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

func (c *creations) folder(path string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file", path)
	} else if err == nil || path == filepath.Dir(path) {
		return err
	}
	if err := c.folder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	*c = append(*c, path)
	return nil
}
