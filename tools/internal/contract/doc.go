// Package contract holds tests of what the module as a whole promises: which folder may import which, what a user
// of each package links, and that the exported API does not break.
package contract
