//! How often each label occurs.

use super::Picture;
use super::chart::{INK, WIDTH};
use super::picture::{FONT, failed};
use crate::error::{Result, ensure};
use plotters::prelude::{Color, IntoFont, Rectangle, TextStyle};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;

const BARS_SHOWN: usize = 30;
const BAR_HEIGHT: i32 = 20;
const LABEL_CHARACTERS: usize = 30;
const LABEL_WIDTH: i32 = 240;
const COUNT_WIDTH: i32 = 80;

/// A bar for each label, the commonest first. Those after the thirtieth share one bar.
///
/// # Errors
/// If there are no labels.
pub fn counts(labels: impl IntoIterator<Item: Display>) -> Result<Picture> {
    let mut counts = BTreeMap::<_, u64>::new();
    labels.into_iter().for_each(|label| *counts.entry(label.to_string()).or_default() += 1);
    ensure!(!counts.is_empty(), Shape, "there are no labels to count");
    let mut bars: Vec<_> = counts.into_iter().collect();
    bars.sort_by_key(|&(_, count)| Reverse(count));
    let rest = bars.split_off(bars.len().min(BARS_SHOWN));
    if !rest.is_empty() {
        bars.push((format!("({} others)", rest.len()), rest.iter().map(|(_, count)| count).sum()));
    }
    let most = bars.iter().map(|&(_, count)| count).max().unwrap_or(1) as f64;
    Picture::blank((bars.len() + 1) * BAR_HEIGHT as usize, WIDTH)?.draw(|area| {
        let style: TextStyle<'_> = (FONT, 14).into_font().into();
        let flush_right = style.pos(Pos::new(HPos::Right, VPos::Top));
        for (top, (label, count)) in (BAR_HEIGHT / 2..).step_by(BAR_HEIGHT as usize).zip(&bars) {
            let room = f64::from(WIDTH as i32 - LABEL_WIDTH - COUNT_WIDTH);
            let end = LABEL_WIDTH + (room * *count as f64 / most) as i32;
            let label = format!("{label:.LABEL_CHARACTERS$}");
            area.draw_text(&label, &flush_right, (LABEL_WIDTH - 8, top + 2)).map_err(failed)?;
            area.draw(&Rectangle::new(
                [(LABEL_WIDTH, top), (end, top + BAR_HEIGHT - 4)],
                INK.filled(),
            ))
            .map_err(failed)?;
            area.draw_text(&count.to_string(), &style, (end + 6, top + 2)).map_err(failed)?;
        }
        Ok(())
    })
}
