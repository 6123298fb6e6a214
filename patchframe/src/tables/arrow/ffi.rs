//! The Arrow C Data and Stream interfaces, through which other languages share a table's memory.

use super::ArrowCells;
use crate::dataset::Dataset;
use crate::error::{Result, bail, catching, ensure};
use crate::schema::Schema;
use crate::tables::Load;
use crate::tables::text::Parser;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, RecordBatch, RecordBatchIterator, StructArray};
use arrow_schema::DataType;
use std::ffi::{CStr, c_int};

impl<S: Schema> Dataset<S> {
    /// [`to_record_batch`](Self::to_record_batch), as a struct array of the C Data interface.
    ///
    /// # Errors
    /// As for that.
    pub fn to_c_data(&self) -> Result<(FFI_ArrowArray, FFI_ArrowSchema)> {
        Ok(to_ffi(&StructArray::from(self.to_record_batch()?).into_data())?)
    }

    /// [`to_record_batch`](Self::to_record_batch), as a stream of the C Stream interface.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Reading { depth: f32 }
    ///
    /// let stream = Dataset::from_rows([Reading { depth: 1.5 }])?.to_c_stream()?;
    /// assert_eq!(Dataset::<Reading>::from_c_stream(stream)?.row(0)?.depth, 1.5);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for that.
    pub fn to_c_stream(&self) -> Result<FFI_ArrowArrayStream> {
        let batch = self.to_record_batch()?;
        let schema = batch.schema();
        Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema))))
    }
}

impl<S: Load> Dataset<S> {
    /// [`from_record_batch`](Self::from_record_batch), for a struct array of the C Data interface.
    ///
    /// # Safety
    /// `array` and `schema` follow that interface, and describe the same data.
    ///
    /// # Errors
    /// As for that, or if the array is not a valid struct array.
    #[allow(unsafe_code)]
    pub unsafe fn from_c_data(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> Result<Self> {
        // SAFETY: this is what the caller promises.
        Self::from_record_batch(unsafe { imported(array, schema) }?)
    }

    /// [`from_record_batches`](Self::from_record_batches), for a stream of the C Stream interface.
    ///
    /// # Errors
    /// As for that, or if the stream fails or an array is not valid.
    pub fn from_c_stream(stream: FFI_ArrowArrayStream) -> Result<Self> {
        Self::from_cells(&ArrowCells::of_c_stream(stream)?)
    }
}

impl ArrowCells {
    #[allow(unsafe_code)]
    pub fn of_c_stream(mut stream: FFI_ArrowArrayStream) -> Result<Self> {
        let schema = call(&mut stream, |it| it.get_schema, FFI_ArrowSchema::empty())?;
        let fields = catching("the stream's schema is not valid", || {
            Ok(arrow_schema::Schema::try_from(&schema)?)
        })?;
        let mut cells = ArrowCells::new(fields.into(), Parser::default());
        loop {
            let array = call(&mut stream, |it| it.get_next, FFI_ArrowArray::empty())?;
            if array.is_released() {
                break;
            }
            // SAFETY: a stream's arrays have its schema, and only unsafe code can make a stream.
            cells.extend([Ok(unsafe { imported(array, &schema) }?)])?;
        }
        Ok(cells)
    }
}

/// The batch in a struct array. Arrow trusts what it imports, text included, so all is checked.
///
/// # Safety
/// `array` follows the C Data interface, and has the type that `schema` describes.
#[allow(unsafe_code)]
unsafe fn imported(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> Result<RecordBatch> {
    ensure!(!array.is_released(), InvalidArgument, "the array is already released");
    catching("the array does not match its schema", || {
        // SAFETY: this is what the caller promises.
        let data = unsafe { from_ffi(array, schema) }?;
        let found = data.data_type();
        let is_table = matches!(found, DataType::Struct(_)) && data.null_count() == 0;
        ensure!(
            is_table,
            SchemaMismatch,
            "expected a struct array with no null row, found `{found}`"
        );
        data.validate_full()?;
        Ok(StructArray::from(data).into())
    })
}

type Callback<T> = unsafe extern "C" fn(*mut FFI_ArrowArrayStream, *mut T) -> c_int;

/// Has one of the stream's own callbacks fill `out`. Arrow's reader would panic on a producer that
/// fails with no message, which the interface allows.
#[allow(unsafe_code)]
fn call<T>(
    stream: &mut FFI_ArrowArrayStream,
    pick: fn(&FFI_ArrowArrayStream) -> Option<Callback<T>>,
    mut out: T,
) -> Result<T> {
    let Some(callback) = stream.release.and(pick(stream)) else {
        bail!(InvalidArgument, "the stream is already released, or lacks a callback");
    };
    // SAFETY: the callback is that of this stream, which is live, and `out` is an empty struct.
    let code = unsafe { callback(stream, &mut out) };
    if code == 0 {
        return Ok(out);
    }
    // SAFETY: the interface allows this call after a failure.
    let message = stream.get_last_error.map(|last_error| unsafe { last_error(stream) });
    let message = match message.filter(|message| !message.is_null()) {
        // SAFETY: the message is a C string, which lives until the next call on the stream.
        Some(message) => unsafe { CStr::from_ptr(message) }.to_string_lossy(),
        None => "it gave no message".into(),
    };
    bail!(Format, "the stream's producer failed with the code {code}: {message}")
}
