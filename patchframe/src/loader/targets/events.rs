//! Targets from the events of a dataset in a cell.

use super::MultiHot;
use crate::dataset::Dataset;
use crate::deferred::signature_of;
use crate::dims::{Class, Coordinate, Seconds, Slice, Time, Within};
use crate::expr::{Cols, Expr, Func, Selection, SelfContained, arena, with_cols};
use crate::ops::gathered::{Gathered, Gives};
use crate::schema::internal::Slot;
use crate::schema::{ArrayValue, ListItem, Number, Schema, Value};
use crate::source::Classes;
use crate::transform::frames::Drawing;

impl<R: Schema> Expr<Dataset<R>> {
    /// A value of each row of the dataset, as a list: `c.attached.list(|event| event.class)`.
    pub fn list<T: Value<Present: ListItem>>(
        self,
        value: impl FnOnce(Cols<R>) -> Expr<T> + SelfContained,
    ) -> Expr<Vec<T>> {
        Expr::at(self.gathered(Gives::List(Vec::<T>::kind()), value, &[self.0]))
    }

    /// 1 for each of `classes` that has an event in view of `array`, as the loader delivers it.
    ///
    /// `event` gives each event's time in the array's file, and its class. An event that a slice, a
    /// step or an augmentation has moved out of view does not count, so give the same expression
    /// that the batch reads. Only the array's header is read.
    ///
    /// ```
    /// use patchframe::ndarray::{Array1, array};
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip { id: u8, data: Lazy<f32, Time> }
    /// #[derive(Schema)]
    /// struct Call { clip: u8, span: Slice<Seconds>, class: i64 }
    ///
    /// let data = Lazy::from_array_with_rate(Array1::zeros(8), 2, Seconds)?;
    /// let calls = Dataset::from_rows([Call { clip: 0, span: Slice::new(Seconds(1.0)..Seconds(2.0))?, class: 1 }])?;
    /// let clips = Dataset::from_rows([Clip { id: 0, data }])?.attach(&calls, |clip, call| clip.id.eq(call.clip))?;
    /// let (heard, frames) = clips.column(|c| {
    ///     let data = c.data.slice(Seconds(0.5)..Seconds(2.5));
    ///     (c.attached.multi_hot(data, |e| (e.span, e.class), 2), c.attached.frames_like(data, |e| (e.span, e.class), 2))
    /// })?;
    /// assert_eq!(heard, array![[0.0, 1.0]]);
    /// assert_eq!(frames, array![[[0.0, 0.0, 0.0, 0.0], [0.0, 1.0, 1.0, 0.0]]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn multi_hot<A: ArrayValue, C: Coordinate<Along = Time>, T, K>(
        self,
        array: Expr<A>,
        event: impl FnOnce(Cols<R>) -> (Expr<T>, Expr<K>) + SelfContained,
        classes: usize,
    ) -> MultiHot<C>
    where
        Time: Within<A::Dims>,
        T: Value<Present = Slice<C>>,
        K: Value<Present: Number + Into<i128>>,
    {
        let events = self.gathered(Gives::Events { classes }, event, &[self.0]);
        MultiHot::new(events, classes, Some(array.0))
    }

    /// Like [`multi_hot`](Self::multi_hot) for each element along the time of `array`, as a lazy
    /// array of classes that lies where `array` does.
    ///
    /// An event marks the elements whose middles it covers or, if there is none, the one that holds
    /// its own middle.
    pub fn frames_like<A: ArrayValue, C: Coordinate<Along = Time>, T, K>(
        self,
        array: Expr<A>,
        event: impl FnOnce(Cols<R>) -> (Expr<T>, Expr<K>) + SelfContained,
        classes: usize,
    ) -> Expr<Classes<f32, (Class, Time)>>
    where
        Time: Within<A::Dims>,
        T: Value<Present = Slice<C>>,
        K: Value<Present: Number + Into<i128>>,
    {
        let gives = Gives::Frames(Drawing::MultiHot { classes });
        Expr::at(self.gathered(gives, event, &[self.0, array.0]))
    }

    /// Like [`frames_like`](Self::frames_like), with one class number for each element. Where there
    /// is no event, and in padding, that is `background`.
    ///
    /// Of events that overlap, the one that starts last wins, and then the shortest.
    pub fn classes_like<A: ArrayValue, C: Coordinate<Along = Time>, T, K>(
        self,
        array: Expr<A>,
        event: impl FnOnce(Cols<R>) -> (Expr<T>, Expr<K>) + SelfContained,
        background: i64,
    ) -> Expr<Classes<i64, Time>>
    where
        Time: Within<A::Dims>,
        T: Value<Present = Slice<C>>,
        K: Value<Present: Number + Into<i128>>,
    {
        let gives = Gives::Frames(Drawing::Numbers { background });
        Expr::at(self.gathered(gives, event, &[self.0, array.0]))
    }

    /// Like [`frames_like`](Self::frames_like), with a Gaussian of height 1 at the middle of each
    /// event. A pick is an event of no length: `Utc::between(p.at, p.at)`.
    ///
    /// Where peaks of one class overlap, the higher value stands.
    pub fn peaks_like<A: ArrayValue, C: Coordinate<Along = Time>, T, K>(
        self,
        array: Expr<A>,
        event: impl FnOnce(Cols<R>) -> (Expr<T>, Expr<K>) + SelfContained,
        classes: usize,
        deviation: Seconds,
    ) -> Expr<Classes<f32, (Class, Time)>>
    where
        Time: Within<A::Dims>,
        T: Value<Present = Slice<C>>,
        K: Value<Present: Number + Into<i128>>,
    {
        let gives = Gives::Frames(Drawing::Peaks { classes, seconds: deviation.0 });
        Expr::at(self.gathered(gives, event, &[self.0, array.0]))
    }

    fn gathered<F: Selection>(
        self,
        gives: Gives,
        values: impl FnOnce(Cols<R>) -> F,
        inputs: &[Slot],
    ) -> Slot {
        let function = || {
            let signature = signature_of(&arena::node(self.0)?)?;
            signature.check::<R>()?;
            let nodes = with_cols::<R, _, _>(&signature.fields, values, F::selected)?;
            Ok(Func::Computed(Gathered { nodes, gives }.computed()?))
        };
        arena::call(function(), inputs)
    }
}
