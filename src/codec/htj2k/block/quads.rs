//! Decodes the VLC and MEL streams, which say all about a quad but its values.

use super::mel::MelReader;
use super::streams::StreamBuffer;
use super::tables::{BOTH_LARGE, EXTENDED, ONE_SMALL, PREFIXES, QUADS, field};

const CONTEXT: u32 = 7 << field::CONTEXT;

pub(super) struct QuadReader<'a> {
    vlc: &'a StreamBuffer,
    /// In the VLC stream, in bits.
    pub position: usize,
    mel: MelReader<'a>,
    run: u32,
}

impl<'a> QuadReader<'a> {
    pub fn new(vlc: &'a StreamBuffer, position: usize, mel: MelReader<'a>) -> Self {
        Self { vlc, position, mel, run: 0 }
    }

    /// Turns each quad's share of context from above into its word. `words` has an even length;
    /// if `odd`, the last is outside the block and becomes 0.
    #[inline(always)]
    pub fn row<const FIRST: bool>(&mut self, words: &mut [u32], odd: bool) {
        let mut position = self.position;
        let mut run = self.run;
        let mut left = 0;
        let pairs = words.as_chunks_mut::<2>().0;
        let (whole, last) = pairs.split_at_mut(pairs.len() - usize::from(odd));
        let mut bits = self.vlc.window(position);
        for pair in whole {
            // Empty areas: two quads without context take two "no", which `run` counts double.
            if (pair[0] | left) & CONTEXT == 0 && pair[1] == 0 && run >= 4 {
                run -= 4;
                left = 0;
                continue;
            }
            left = self.pair::<FIRST>(pair, true, left, &mut bits, &mut position, &mut run);
        }
        if let [pair] = last {
            self.pair::<FIRST>(pair, false, left, &mut bits, &mut position, &mut run);
        }
        (self.position, self.run) = (position, run);
    }

    /// Returns the second quad's word. `bits` must hold the next 20 bits or more, and does so
    /// afterwards: the three look-ups, which set the pace, then never wait for the stream.
    #[inline(always)]
    fn pair<const FIRST: bool>(
        &mut self,
        words: &mut [u32; 2],
        both: bool,
        left: u32,
        bits: &mut u64,
        position: &mut usize,
        run: &mut u32,
    ) -> u32 {
        let first = self.quad::<FIRST>(words[0] | left, *bits, run);
        *bits = bits.wrapping_shr(first);
        let second = if both { self.quad::<FIRST>(words[1] | first, *bits, run) } else { 0 };
        *bits = bits.wrapping_shr(second);

        let u_off = 1 << field::U_OFF;
        let mut mode = ((first & u_off) + 2 * (second & u_off)) as usize;
        if FIRST && mode == 3 << 6 {
            mode = if self.mel.event(run) { BOTH_LARGE } else { ONE_SMALL } << 6;
        }
        let prefixes = &PREFIXES[mode | *bits as usize & 63];
        let codewords = (first + second) & 63;
        *bits = self.vlc.window(*position) >> codewords;
        let suffixes = bits.wrapping_shr(prefixes.length.into()) as u32;
        let mut suffixes = [
            suffixes & u32::from(prefixes.suffix_masks[0]),
            suffixes.wrapping_shr(prefixes.first_suffix_length.into())
                & u32::from(prefixes.suffix_masks[1]),
        ];
        *bits = bits.wrapping_shr(prefixes.total.into());
        *position += codewords as usize + usize::from(prefixes.total);
        if suffixes[0].max(suffixes[1]) >= EXTENDED {
            std::hint::cold_path();
            for suffix in suffixes.iter_mut().filter(|suffix| **suffix >= EXTENDED) {
                *suffix += 4 * (*bits as u32 & 15);
                *position += 4;
                *bits = self.vlc.window(*position);
            }
        }
        *words = [
            first | (u32::from(prefixes.bases[0]) + suffixes[0]) << field::OFFSET,
            second | (u32::from(prefixes.bases[1]) + suffixes[1]) << field::OFFSET,
        ];
        second
    }

    #[inline(always)]
    fn quad<const FIRST: bool>(&mut self, neighbours: u32, bits: u64, run: &mut u32) -> u32 {
        let context = neighbours & CONTEXT;
        if context == 0 && !self.mel.event(run) {
            return 0;
        }
        QUADS[usize::from(!FIRST)][(context | bits as u32 & 127) as usize]
    }
}

/// A quad's share of context from the words of the three quads above it.
#[inline(always)]
pub(super) fn context_from_above(left: u32, middle: u32, right: u32) -> u32 {
    // The bottom samples are bits 1 and 3 of `rho`, and the shares are bits 0 and 2 of a context.
    let shift = field::RHO + 1 - field::CONTEXT;
    (left >> (shift + 2) & 1 << field::CONTEXT)
        | (middle >> shift & 5 << field::CONTEXT)
        | (right >> (shift - 2) & 4 << field::CONTEXT)
}
