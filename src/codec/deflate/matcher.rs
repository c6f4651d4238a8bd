//! The search for matches.
//!
//! Renders are nearly all matches, and need a good search to come out small. In photographs the
//! matches that a search finds are mere chance, and cost as many bits as the literals that they
//! replace. So the search runs on *credit*: it earns by the bits that it saves, and pays for each
//! position where it finds nothing. Without credit it pauses, and a far cheaper scan takes over.
//!
//! The thresholds are in [`tuning`](super::tuning).

use std::ops::Range;

use fearless_simd::{Simd, prelude::*, u8x32};

use super::alphabet::*;
use super::history::History;
use super::tuning::{
    CHANCE_BITS, CHANCE_DISTANCE, CHANCE_LENGTH, CREDIT_AFTER_PAUSE, CREDIT_AT_SEAM,
    CREDIT_PER_BIT, FARTHEST_THREE_BYTES, LEAST_PAIRS, LITERAL_BITS, MATCH_BITS, MISSES_PER_STEP,
    MOST_CREDIT, NOTED_HEAD, NOTED_TAIL, PAUSE, SCORE_PER_BYTE, SCORE_TO_DEFER,
    SHARING_BYTES_PER_NOISE, SHARING_CREDIT, SHARING_LENGTH, SHARING_MATCH_BITS,
};

/// The bytes that are compared at once.
const VIEW: usize = 32;
/// The bits of a word that a match of the least length covers.
const FIRST_THREE_BYTES: u64 = 0xFF_FFFF;

#[derive(Clone, Copy)]
pub struct Match {
    start: u32,
    length: u16,
    distance: u16,
}

impl Match {
    #[inline(always)]
    pub fn start(&self) -> usize {
        self.start as usize
    }

    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length.into()
    }

    #[inline(always)]
    pub fn distance(&self) -> usize {
        self.distance.into()
    }
}

/// A distance and a length, packed so that the one that should save more bits is the greater.
///
/// ```text
/// bits 48..64   32..48              0..32
///      score    inverted distance   length
/// ```
///
/// The distance is inverted so that the nearer of two with one score wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Offer(u64);

impl Offer {
    #[inline(always)]
    fn new(length: usize, distance: usize) -> Self {
        let score = SCORE_PER_BYTE * length as u64 + u64::from((distance as u64).leading_zeros());
        let score = std::hint::select_unpredictable(length < SHORTEST_MATCH, 0, score);
        Self(score << 48 | u64::from(!(distance as u16)) << 32 | length as u64)
    }

    #[inline(always)]
    fn score(self) -> u64 {
        self.0 >> 48
    }

    #[inline(always)]
    fn distance(self) -> usize {
        usize::from(!(self.0 >> 32) as u16)
    }

    #[inline(always)]
    fn length(self) -> usize {
        usize::from(self.0 as u16)
    }
}

pub struct Matcher<'a, S> {
    simd: S,
    bytes: &'a [u8],
    history: History<'a>,
    pub matches: &'a mut Vec<Match>,
    /// The bytes before this are settled: no later match may cover them.
    pub settled: usize,
    last_distance: usize,
    credit: isize,
    /// The bytes so far in which neither the search nor the scan for runs found anything.
    noise: usize,
    /// What a match is taken to cost, besides the logarithm of its distance.
    match_bits: u32,
}

impl<'a, S: Simd> Matcher<'a, S> {
    #[inline(always)]
    pub fn new(
        simd: S,
        bytes: &'a [u8],
        history: History<'a>,
        matches: &'a mut Vec<Match>,
    ) -> Self {
        Self {
            simd,
            bytes,
            history,
            matches,
            settled: 0,
            last_distance: 1,
            credit: 0,
            noise: 0,
            match_bits: 0,
        }
    }

    /// Lists the matches that start in a stretch of bytes of one kind. The last may run past it.
    #[inline(always)]
    pub fn find_matches(&mut self, stretch: Range<usize>) {
        let end = stretch.end.min(self.end_of_whole_views());
        // The very first byte has nothing before it to match.
        let mut at = stretch.start.max(1);
        let shares_code =
            stretch.len() < SHARING_LENGTH && self.noise <= stretch.start / SHARING_BYTES_PER_NOISE;
        let (match_bits, credit) = if shares_code {
            (SHARING_MATCH_BITS, SHARING_CREDIT)
        } else {
            (MATCH_BITS, CREDIT_AT_SEAM)
        };
        (self.match_bits, self.credit) = (match_bits, self.credit.max(credit));
        while at < end {
            at = self.search(at, end);
            if at < end {
                let resume = end.min(at + PAUSE);
                at = match self.start_of_pairs(at) {
                    Some(first) => self.scan_pairs(first, resume),
                    None => self.scan_runs(at, resume),
                };
                // While pairs go on, the scan for them does better than the search.
                let has_more_pairs = at < end && self.start_of_pairs(at).is_some();
                self.credit = if has_more_pairs { 0 } else { CREDIT_AFTER_PAUSE };
            }
        }
        // The last few bytes can only go on with a run or with the last distance.
        at = end.max(stretch.start).max(self.settled).max(1);
        while at < stretch.end {
            let offer = self.offer_at(at, 1).max(self.offer_at(at, self.last_distance));
            at = if offer.length() < SHORTEST_MATCH { at + 1 } else { self.accept(at, offer) };
        }
    }

    /// Positions below this, and the one after them, have a whole view ahead.
    #[inline(always)]
    fn end_of_whole_views(&self) -> usize {
        self.bytes.len().saturating_sub(VIEW + 1)
    }

    /// Searches until `end` or until the credit runs out, and gives the position reached.
    #[inline(always)]
    fn search(&mut self, mut at: usize, end: usize) -> usize {
        let mut misses = 0;
        while at < end && self.credit > 0 {
            let word = self.word(at);
            let short = self.history.swap_short(at, word);
            let last = self.last_distance;
            let agrees = |distance| (self.word(at - distance) ^ word) & FIRST_THREE_BYTES == 0;
            // `|` rather than `||`, here and below, makes one branch of several.
            if !(agrees(short) | agrees(last)) {
                // A match that is stepped into is still found whole, since `accept` extends it backwards.
                let step = 1 + misses / MISSES_PER_STEP;
                misses += 1;
                (at, self.credit) = (at + step, self.credit - step as isize);
                continue;
            }
            misses = 0;
            let [a, b, c, d] = self.history.swap_medium(at, word);
            let long = self.history.swap_long(at, &self.view(at).to_array());
            let mut best = self.best_offer(at, [1, last, long, short, a, b, c, d]);
            let mut noted = at + 1;
            if best.length() < LONGEST_MATCH {
                // A literal first may let a much better match start.
                let [a, b, ..] = self.note(noted);
                // Four bytes that reach two past this match: a rival must agree on them.
                let tail = at + best.length() - 2;
                if tail + 8 <= self.bytes.len() {
                    let outlasts =
                        |distance| self.word(tail) as u32 == self.word(tail - distance) as u32;
                    if outlasts(a) | outlasts(b) | outlasts(1) {
                        let later = self.best_offer(noted, [1, a, b]);
                        if later.score() > best.score() + SCORE_TO_DEFER {
                            (at, best) = (noted, later);
                        }
                    }
                }
                noted += 1;
            }
            if best.length() == SHORTEST_MATCH && best.distance() > FARTHEST_THREE_BYTES {
                (at, self.credit) = (noted, self.credit - 1);
                continue;
            }
            self.credit = (self.credit + CREDIT_PER_BIT * self.saving(at, best)).min(MOST_CREDIT);
            at = self.accept(at, best);
            // Nothing beats a match of the greatest length, and one is often followed by more.
            while best.length() == LONGEST_MATCH && at < end {
                best = self.offer_at(at, best.distance());
                if best.length() == LONGEST_MATCH {
                    at = self.push(at, best);
                }
            }
            // The middle of a long match is in the tables already, from its source.
            let stop = at.min(self.end_of_whole_views());
            if stop >= noted + NOTED_HEAD + NOTED_TAIL {
                self.note_several::<NOTED_HEAD>(noted);
                self.note_several::<NOTED_TAIL>(stop - NOTED_TAIL);
            } else {
                self.note_all(noted..stop);
            }
        }
        at
    }

    /// Finds only runs of one byte.
    #[inline(always)]
    fn scan_runs(&mut self, mut at: usize, end: usize) -> usize {
        const SHORTEST_RUN: usize = 8;
        const STEP: usize = VIEW + 1 - SHORTEST_RUN;
        while at < end {
            // Enough for the search after a pause to notice when noise repeats.
            self.history.swap_short(at, self.word(at));
            let mut starts = equal(self.view(at), self.view(at - 1));
            // Leaves a bit only where 2, then 4, then `SHORTEST_RUN` in a row are set.
            for shift in [1, 2, 4] {
                starts &= starts >> shift;
            }
            at = if starts == 0 {
                self.noise += STEP;
                at + STEP
            } else {
                let start = at + starts.trailing_zeros() as usize;
                self.push(start, self.offer_at(start, 1))
            };
        }
        at
    }

    /// Where the first pair starts, if the bytes ahead are mostly pairs that add up to zero.
    ///
    /// The byte filter makes them from noisy floats, since it subtracts a steady byte from a random
    /// one and then the reverse. Two pairs are 16 bits of chance in 32, so they recur often enough
    /// to save 3% of a picture, but too seldom to pay for the full search.
    #[inline(always)]
    fn start_of_pairs(&self, at: usize) -> Option<usize> {
        let (here, next) = (self.view(at), self.view(at + 1));
        let pairs = equal(here + next, u8x32::splat(self.simd, 0)) & !equal(here, next);
        let [even, odd] = [pairs & 0x5555_5555, pairs & 0xAAAA_AAAA].map(u32::count_ones);
        (even.max(odd) >= LEAST_PAIRS).then_some(at + usize::from(odd > even))
    }

    /// Takes the first match that it finds, and looks only at every other position.
    #[inline(always)]
    fn scan_pairs(&mut self, mut at: usize, end: usize) -> usize {
        while at < end {
            let word = self.word(at);
            let distance = self.history.swap_short(at, word);
            if (self.word(at - distance) ^ word) as u32 == 0 {
                let offer = self.offer_at(at, distance);
                self.push(at, offer);
                // The second pair may start a later match.
                self.history.swap_short(at + 2, word >> 16);
                at += offer.length().next_multiple_of(2);
            } else {
                at += 2;
            }
        }
        at
    }

    /// Roughly the bits that a match saves. Literals near 0 or 128 are small differences, which are
    /// common and so have short codes.
    #[inline(always)]
    fn saving(&self, at: usize, offer: Offer) -> isize {
        // Doubling wraps 128 round to 0, so that one test serves both.
        let doubled = self.view(at) + self.view(at);
        let covered = u32::MAX >> VIEW.saturating_sub(offer.length());
        let mut literals = offer.length() as u32 / 2;
        for (magnitude, bits) in LITERAL_BITS {
            // Moves the range from -magnitude to magnitude so that it starts at 0.
            let shifted = doubled + 2 * magnitude;
            let small = equal(shifted.min(u8x32::splat(self.simd, 4 * magnitude)), shifted);
            literals += bits * (covered & !small).count_ones();
        }
        let chance = offer.length() < CHANCE_LENGTH && offer.distance() > CHANCE_DISTANCE;
        let cost =
            self.match_bits + (offer.distance() | 1).ilog2() + CHANCE_BITS * u32::from(chance);
        literals as isize - cost as isize
    }

    #[inline(always)]
    fn best_offer<const N: usize>(&self, at: usize, distances: [usize; N]) -> Offer {
        let known = &self.bytes[..at + VIEW];
        let here = self.view(at);
        let mut best = Offer(0);
        // A bit for each distance that agrees for the whole view, and so may go on.
        let mut unfinished = 0u32;
        for (index, &distance) in distances.iter().enumerate() {
            let from = at.saturating_sub(distance);
            let there = u8x32::from_slice(self.simd, &known[from..from + VIEW]);
            // Counting in 64 bits keeps the compiler from vectorising this loop, badly.
            let length = u64::from(equal(here, there)).trailing_ones() as usize;
            best = best.max(Offer::new(length, distance));
            unfinished |= ((length / VIEW) as u32) << index;
        }
        while unfinished != 0 && best.length() < LONGEST_MATCH {
            let distance = distances[unfinished.trailing_zeros() as usize];
            // Only one that agrees where the best stops can be longer.
            let stop = at + best.length();
            if self.bytes.get(stop) == self.bytes.get(stop - distance) {
                best = best.max(self.offer_at(at, distance));
            }
            unfinished &= unfinished - 1;
        }
        best
    }

    /// The whole match at this distance.
    #[inline(always)]
    fn offer_at(&self, at: usize, distance: usize) -> Offer {
        let here = &self.bytes[at..self.bytes.len().min(at + LONGEST_MATCH)];
        let there = &self.bytes[at - distance..][..here.len()];
        let mut length = 0;
        for (here, there) in here.as_chunks::<VIEW>().0.iter().zip(there.as_chunks::<VIEW>().0) {
            let same = equal(
                u8x32::load_array_ref(self.simd, here),
                u8x32::load_array_ref(self.simd, there),
            );
            if same != u32::MAX {
                return Offer::new(length + same.trailing_ones() as usize, distance);
            }
            length += VIEW;
        }
        let rest = here[length..].iter().zip(&there[length..]);
        Offer::new(length + rest.take_while(|(here, there)| here == there).count(), distance)
    }

    /// Like [`Matcher::push`], but first extends the match backwards.
    #[inline(always)]
    fn accept(&mut self, at: usize, offer: Offer) -> usize {
        let end = at + offer.length();
        let distance = offer.distance();
        let earliest = self.settled.max(distance).max(end.saturating_sub(LONGEST_MATCH));
        let mut start = at;
        while start > earliest && self.bytes[start - 1] == self.bytes[start - 1 - distance] {
            start -= 1;
        }
        self.last_distance = distance;
        self.push(start, Offer::new(end - start, distance))
    }

    /// Lists a match, and gives the position after it.
    #[inline(always)]
    fn push(&mut self, start: usize, offer: Offer) -> usize {
        let length = offer.length() as u16;
        let distance = offer.distance() as u16;
        self.matches.push(Match { start: start as u32, length, distance });
        self.settled = start + offer.length();
        self.settled
    }

    #[inline(always)]
    fn note(&mut self, at: usize) -> [usize; 4] {
        let word = self.word(at);
        self.history.swap_short(at, word);
        self.history.swap_medium(at, word)
    }

    #[inline(always)]
    fn note_several<const N: usize>(&mut self, first: usize) {
        let bytes = &self.bytes[first..first + N + 7];
        for index in 0..N {
            let word = bytemuck::pod_read_unaligned(&bytes[index..index + 8]);
            self.history.swap_short(first + index, word);
            self.history.swap_medium(first + index, word);
        }
    }

    #[inline(always)]
    fn note_all(&mut self, positions: Range<usize>) {
        for at in positions {
            self.note(at);
        }
    }

    #[inline(always)]
    fn word(&self, at: usize) -> u64 {
        bytemuck::pod_read_unaligned(&self.bytes[at..at + 8])
    }

    #[inline(always)]
    fn view(&self, at: usize) -> u8x32<S> {
        u8x32::from_slice(self.simd, &self.bytes[at..at + VIEW])
    }
}

/// A bit for each byte that is the same in both.
#[inline(always)]
fn equal<S: Simd>(left: u8x32<S>, right: u8x32<S>) -> u32 {
    left.simd_eq(right).to_bitmask() as u32
}
