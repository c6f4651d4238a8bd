//! The attribute type `timecode`, and counting with it.

use std::fmt;

use crate::base::error::{Result, ensure};

/// An SMPTE 12M time code. It prints as `12:34:56:07`, with `;` before the frame if frames are
/// dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TimeCode {
    time: u32,
    user: u32,
}

impl TimeCode {
    /// The bits of the time word that hold decimal digits, four bits to each. The others are flags.
    const DIGITS: u32 = 0x3F7F_7F3F;
    const DROP_FRAME_BIT: u32 = 6;
    const DROP_FRAME: u32 = 1 << Self::DROP_FRAME_BIT;
    /// The flag that the standard calls the field phase.
    const SECOND_OF_PAIR: u32 = 1 << 15;

    /// From a time, with no flags or user data.
    ///
    /// # Errors
    /// If it is after 23:59:59, or the frame is above 39, the most that the field holds.
    pub fn new(hours: u32, minutes: u32, seconds: u32, frame: u32) -> Result<Self> {
        ensure!(
            hours < 24 && minutes < 60 && seconds < 60 && frame < 40,
            Argument,
            "the time code is {hours}:{minutes}:{seconds}:{frame}, but the most is 23:59:59:39"
        );
        let digits = [frame, seconds, minutes, hours].map(|n| (n / 10 * 16 + n % 10) as u8);
        Ok(Self::from_bits(u32::from_le_bytes(digits), 0))
    }

    /// From the two words in a file: time and flags in the 60-field arrangement, and user data.
    pub const fn from_bits(time: u32, user: u32) -> Self {
        Self { time, user }
    }

    /// The two words in a file.
    pub const fn to_bits(self) -> (u32, u32) {
        (self.time, self.user)
    }

    /// Hours, minutes, seconds and frame.
    pub fn time(self) -> [u32; 4] {
        (self.time & Self::DIGITS)
            .to_be_bytes()
            .map(|digits| u32::from(digits / 16 * 10 + digits % 16))
    }

    /// Whether frame numbers are dropped to keep up with the clock.
    pub fn is_drop_frame(self) -> bool {
        self.time & Self::DROP_FRAME != 0
    }

    /// The same with that flag set or cleared.
    #[must_use]
    pub fn with_drop_frame(self, drop: bool) -> Self {
        Self {
            time: self.time & !Self::DROP_FRAME | u32::from(drop) << Self::DROP_FRAME_BIT,
            ..self
        }
    }

    /// The code of the picture that comes so many frames later, or earlier if `frames` is negative. The rate is
    /// that of the attribute `framesPerSecond`. Flags and user data stay, and midnight follows 23:59:59.
    ///
    /// Above 30 frames a second, a code counts pairs of frames, and a flag marks the second of each.
    ///
    /// ```
    /// use exrkit::TimeCode;
    ///
    /// let last_of_minute = TimeCode::new(1, 0, 59, 29)?.with_drop_frame(true);
    /// assert_eq!(last_of_minute.after(1, (30000, 1001))?.to_string(), "01:01:00;02");
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the rate is not from 1 to 60, or this code does not occur at that rate.
    pub fn after(self, frames: i64, (numerator, denominator): (i32, u32)) -> Result<Self> {
        // A code counts 24 frames to its second even if 23.976 are shown in a real one.
        let rate = (f64::from(numerator) / f64::from(denominator)).round();
        ensure!(
            (1.0..=60.0).contains(&rate),
            Argument,
            "the rate is {numerator}/{denominator}, but a time code counts from 1 to 60 frames a second"
        );
        let frames_per_code = if rate > 30.0 { 2 } else { 1 };
        let clock = Clock::new((rate as u32).div_ceil(frames_per_code), self.is_drop_frame())?;
        let count = clock.count(self.time());
        ensure!(
            clock.time(count) == self.time(),
            Argument,
            "there is no time code {self} at {numerator}/{denominator} frames a second"
        );

        let pair_flag = if frames_per_code == 2 { Self::SECOND_OF_PAIR } else { 0 };
        let frames_per_code = i64::from(frames_per_code);
        let frames_per_day = clock.per_day() * frames_per_code;
        let start = count * frames_per_code + i64::from(self.time & pair_flag != 0);
        let frame = (start + frames.rem_euclid(frames_per_day)) % frames_per_day;
        let [hours, minutes, seconds, code] = clock.time(frame / frames_per_code);
        let digits = Self::new(hours, minutes, seconds, code)?.time;
        let flags = self.time & !Self::DIGITS & !pair_flag;
        let is_second = frame % frames_per_code == 1;
        Ok(Self { time: digits | flags | if is_second { pair_flag } else { 0 }, ..self })
    }
}

/// Turns hours, minutes, seconds and frames into a count of the codes since midnight, and back.
struct Clock {
    per_second: i64,
    /// The codes that are skipped at the start of each minute but every tenth.
    dropped: i64,
}

impl Clock {
    fn new(per_second: u32, drops_frames: bool) -> Result<Self> {
        ensure!(
            !drops_frames || per_second == 30,
            Argument,
            "a time code with `;` drops frames, which is only done at 29.97 and 59.94 a second"
        );
        Ok(Self { per_second: per_second.into(), dropped: if drops_frames { 2 } else { 0 } })
    }

    fn per_day(&self) -> i64 {
        self.count([24, 0, 0, 0])
    }

    fn count(&self, time: [u32; 4]) -> i64 {
        let [hours, minutes, seconds, frame] = time.map(i64::from);
        let minutes = 60 * hours + minutes;
        (60 * minutes + seconds) * self.per_second + frame - self.dropped * (minutes - minutes / 10)
    }

    fn time(&self, count: i64) -> [u32; 4] {
        let per_ten_minutes = self.count([0, 10, 0, 0]);
        let per_short_minute = 60 * self.per_second - self.dropped;
        let (tens, rest) = (count / per_ten_minutes, count % per_ten_minutes);
        let short_minutes = 9 * tens + (rest - self.dropped).max(0) / per_short_minute;
        let with_dropped = count + self.dropped * short_minutes;
        let seconds = with_dropped / self.per_second;
        [seconds / 3600, seconds / 60 % 60, seconds % 60, with_dropped % self.per_second]
            .map(|number| number as u32)
    }
}

impl fmt::Display for TimeCode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [hours, minutes, seconds, frame] = self.time();
        let mark = if self.is_drop_frame() { ';' } else { ':' };
        write!(f, "{hours:02}:{minutes:02}:{seconds:02}{mark}{frame:02}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The next code, as a clock would tick.
    fn tick([hours, minutes, seconds, frame]: [u32; 4], per_second: u32, drops: bool) -> [u32; 4] {
        match () {
            _ if frame + 1 < per_second => [hours, minutes, seconds, frame + 1],
            _ if seconds < 59 => [hours, minutes, seconds + 1, 0],
            _ if minutes < 59 => {
                [hours, minutes + 1, 0, if drops && minutes % 10 != 9 { 2 } else { 0 }]
            }
            _ => [(hours + 1) % 24, 0, 0, 0],
        }
    }

    #[test]
    fn counting_on_and_back_agrees_with_a_clock_that_ticks_past_midnight() {
        for (rate, per_second, drops) in
            [((24000, 1001), 24, false), ((25, 1), 25, false), ((30000, 1001), 30, true)]
        {
            let start = TimeCode::new(23, 48, 58, 7).unwrap().with_drop_frame(drops);
            let mut expected = start.time();
            for frames in 0..45_000 {
                let found = start.after(frames, rate).unwrap();
                assert_eq!((found.time(), found.is_drop_frame()), (expected, drops));
                assert_eq!(found.after(-frames, rate).unwrap(), start);
                expected = tick(expected, per_second, drops);
            }
        }
    }

    #[test]
    fn high_rates_count_pairs_and_impossible_codes_are_refused() {
        let start = TimeCode::from_bits(0x0100_0000, 7);
        assert_eq!(start.after(51, (50, 1)).unwrap().to_bits(), (0x0100_8100, 7));
        assert_eq!(
            start.after(1, (50, 1)).unwrap().after(1, (50, 1)).unwrap().to_bits(),
            (0x0100_0001, 7)
        );
        assert!(TimeCode::new(0, 0, 0, 24).unwrap().after(0, (24, 1)).is_err());
        assert!(
            TimeCode::new(0, 1, 0, 1).unwrap().with_drop_frame(true).after(0, (30, 1)).is_err()
        );
        assert!(start.with_drop_frame(true).after(0, (24, 1)).is_err());
        assert!(
            [(0, 1), (1, 0), (0, 0), (-24, 1), (120, 1)]
                .iter()
                .all(|&rate| start.after(0, rate).is_err())
        );
    }
}
