//go:build !linux || portable

package pace

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

type alarm struct {
	once   sync.Once
	woken  chan struct{}
	timer  *time.Timer
	closed atomic.Bool
}

func (a *alarm) open() { a.woken, a.timer = make(chan struct{}, 1), time.NewTimer(0) }

func (a *alarm) sleep(deadline time.Time, _ int) error {
	a.once.Do(a.open)
	var expired <-chan time.Time
	if !deadline.IsZero() {
		a.timer.Reset(time.Until(deadline))
		defer a.timer.Stop()
		expired = a.timer.C
	}
	if !a.closed.Load() {
		select {
		case <-a.woken:
		case <-expired:
		}
	}
	if a.closed.Load() {
		return net.ErrClosed
	}
	return nil
}

func (a *alarm) wake() {
	a.once.Do(a.open)
	select {
	case a.woken <- struct{}{}:
	default:
	}
}

func (a *alarm) close() {
	a.closed.Store(true)
	a.wake()
}
