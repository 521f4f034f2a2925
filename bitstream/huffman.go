package bitstream

import "slices"

// CodeLengths sets lengths[i] to the length of symbol i's code in a Huffman code for symbols that occur counts[i]
// times, with no code longer than limit, which is at most MaxCodeLength. A count of 0 gets no code.
// The same counts always give the same lengths. It does not allocate for up to 256 symbols.
func CodeLengths(lengths []uint8, counts []uint32, limit int) error {
	if len(lengths) != len(counts) || len(counts) > MaxSymbols || limit < 1 || limit > MaxCodeLength {
		return ErrCode
	}
	const symbolBits = 16
	var roomA, roomB [256]uint64
	leaves := roomA[:0] // count<<symbolBits | symbol, rarest first
	for symbol, n := range counts {
		if n > 0 {
			leaves = append(leaves, uint64(n)<<symbolBits|uint64(symbol))
		}
	}
	if len(leaves) > 1<<limit {
		return ErrCode
	}
	slices.Sort(leaves)
	weights := roomB[:0]
	for _, leaf := range leaves {
		weights = append(weights, leaf>>symbolBits)
	}
	perLength := leavesByDepth(weights, limit)
	clear(lengths)
	for _, leaf := range leaves {
		for perLength[limit] == 0 {
			limit--
		}
		perLength[limit]--
		lengths[uint16(leaf)] = uint8(limit)
	}
	return nil
}

// leavesByDepth returns how many leaves a Huffman tree of the rising weights has at each depth, once it is
// pruned to limit. It overwrites the weights.
func leavesByDepth(a []uint64, limit int) (leaves [MaxCodeLength + 1]int) {
	if len(a) <= 2 {
		leaves[1] = len(a)
		return leaves
	}
	// Inner node k takes the place of a[k], a leaf that is used up by then. It holds its weight until it is
	// used itself, and from then on its parent's index.
	leaf, inner := 0, 0
	for k := range len(a) - 1 {
		var sum uint64
		for range 2 {
			if leaf < len(a) && (inner == k || a[leaf] <= a[inner]) {
				sum += a[leaf]
				leaf++
			} else {
				sum += a[inner]
				a[inner] = uint64(k)
				inner++
			}
		}
		a[k] = sum
	}
	// From the root down, each inner node turns a leaf into two that are one deeper. A node that would go
	// past the limit splits the deepest leaf that still can.
	root := len(a) - 2
	a[root] = 0
	leaves[1] = 2
	for k := root - 1; k >= 0; k-- {
		a[k] = a[a[k]] + 1
		depth := min(int(a[k]), limit-1)
		for leaves[depth] == 0 {
			depth--
		}
		leaves[depth]--
		leaves[depth+1] += 2
	}
	return leaves
}
