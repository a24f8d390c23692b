package upsert

import "bytes"

// lineCursor finds the ends of lines, in order, whether they are LF, CRLF or CR.
type lineCursor struct {
	text []byte
	// The first of each at or after the last line asked for, or the end of the text.
	// Without them, a file that has only one kind would be searched to its end for the other.
	nextLF, nextCR int
}

// lineEnd returns the end of the line that holds offset, and the start of the next.
func (c *lineCursor) lineEnd(offset int) (end, next int) {
	if c.nextLF <= offset {
		c.nextLF = c.find('\n', offset)
	}
	if c.nextCR <= offset {
		c.nextCR = c.find('\r', offset)
	}
	end = min(c.nextLF, c.nextCR)
	return end, end + breakLength(c.text[end:])
}

func (c *lineCursor) find(b byte, offset int) int {
	if i := bytes.IndexByte(c.text[offset:], b); i >= 0 {
		return offset + i
	}
	return len(c.text)
}

// countLines counts the line breaks in text.
func countLines(text []byte) int {
	count := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		count += returns - bytes.Count(text, []byte("\r\n"))
	}
	return count
}

// firstLineBreak returns the first line break in text, or LF.
func firstLineBreak(text []byte) string {
	c := lineCursor{text: text}
	if end, next := c.lineEnd(0); next > end {
		return string(text[end:next])
	}
	return "\n"
}
