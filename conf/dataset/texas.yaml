name: texas
