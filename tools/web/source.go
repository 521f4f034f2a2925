//go:build !js

package web

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// keptBuilds is how many programs' pages stay in the cache. Each edit of a game makes another program.
const keptBuilds = 8

// Cached returns a folder with the page of the running program. The first call for each program builds it, and calls
// building before that, since it can take a minute. The folder is under [os.UserCacheDir].
//
// Call it on the main goroutine, where it can see which file the program started in.
func Cached(ctx context.Context, building func()) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is nowhere to keep the built page: %w; set that, or use --web-dir", err)
	}
	key, err := ownDigest()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "tickwire", "web")
	dir := filepath.Join(cache, key)
	if checkFiles(dir) == nil {
		_ = os.Chtimes(dir, time.Now(), time.Now()) // only so that it is pruned last
		return dir, nil
	}
	building()
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	// The folder appears whole, for a build that is cut short and for two programs that start together.
	partial, err := os.MkdirTemp(cache, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := Build(ctx, "", partial); err != nil {
		return "", err
	}
	if checkFiles(dir) != nil {
		_ = os.RemoveAll(dir) // a damaged one; if it stays, the rename says so
		if err := os.Rename(partial, dir); err != nil && checkFiles(dir) != nil {
			return "", err
		}
	}
	prune(cache)
	return dir, nil
}

func ownDigest() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, program)
	return hex.EncodeToString(sum.Sum(nil)[:12]), err
}

// prune removes all but the newest builds. What it cannot remove only takes room.
func prune(cache string) {
	entries, _ := os.ReadDir(cache)
	var builds []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			builds = append(builds, info)
		}
	}
	slices.SortFunc(builds, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range builds[min(len(builds), keptBuilds):] {
		_ = os.RemoveAll(filepath.Join(cache, old.Name()))
	}
}

// ownSource finds the folder of the running program's main package.
func ownSource(ctx context.Context) (string, error) {
	// That is where it was compiled: a checkout or, after go install, the module cache.
	if file := mainFile(); filepath.IsAbs(file) {
		if _, err := os.Stat(file); err == nil {
			return filepath.Dir(file), nil
		}
	}
	// It was built with -trimpath, or on another machine.
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "", errors.New("this program does not say what it was built from: use --web-dir")
	}
	if module := info.Main.Path + "@" + info.Main.Version; info.Main.Sum != "" {
		if _, err := runGo(ctx, os.TempDir(), "mod", "download", module); err != nil {
			return "", fmt.Errorf("cannot fetch this program's source, to build its page: %w", err)
		}
		root, err := runGo(ctx, os.TempDir(), "list", "-m", "-f", "{{.Dir}}", module)
		return filepath.Join(root, strings.TrimPrefix(info.Path, info.Main.Path)), err
	}
	dir, err := runGo(ctx, "", "list", "-f", "{{.Dir}}", info.Path)
	if err != nil {
		return "", fmt.Errorf("cannot find the source of %s, to build its page: "+
			"run this in its module, or run `web build DIR` there and pass --web-dir DIR here", info.Path)
	}
	return dir, nil
}

// mainFile returns the path that main.main was compiled from, if that is among the callers.
func mainFile() string {
	callers := make([]uintptr, 128)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if frame.Function == "main.main" {
			return filepath.FromSlash(frame.File)
		} else if !more {
			return ""
		}
	}
}

func ownSetting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if i := slices.IndexFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == key }); i >= 0 {
			return info.Settings[i].Value
		}
	}
	return ""
}
