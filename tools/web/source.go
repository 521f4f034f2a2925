//go:build !js

package web

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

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
