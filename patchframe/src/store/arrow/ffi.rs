//! The Arrow C Data and Stream interfaces, through which other languages share a table's memory.

use crate::dataset::Dataset;
use crate::error::{Result, ensure};
use crate::schema::Schema;
use crate::store::Load;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::ffi_stream::{ArrowArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{Array, RecordBatch, RecordBatchIterator, RecordBatchReader, StructArray};
use arrow_schema::{ArrowError, DataType};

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
        let data = unsafe { from_ffi(array, schema) }?;
        let found = data.data_type();
        let is_table = matches!(found, DataType::Struct(_)) && data.null_count() == 0;
        ensure!(
            is_table,
            SchemaMismatch,
            "expected a struct array with no null row, found `{found}`"
        );
        data.validate_full()?;
        Self::from_record_batch(StructArray::from(data).into())
    }

    /// [`from_record_batches`](Self::from_record_batches), for a stream of the C Stream interface.
    ///
    /// # Errors
    /// As for that, or if an array is not valid.
    pub fn from_c_stream(stream: FFI_ArrowArrayStream) -> Result<Self> {
        let reader = ArrowArrayStreamReader::try_new(stream)?;
        let schema = reader.schema();
        Self::from_record_batches(RecordBatchIterator::new(
            reader.map(|batch| validated(batch?)),
            schema,
        ))
    }
}

/// Arrow trusts what it imports, text included.
fn validated(batch: RecordBatch) -> Result<RecordBatch, ArrowError> {
    batch.columns().iter().try_for_each(|column| column.to_data().validate_full())?;
    Ok(batch)
}
