<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08">
  <BkToCstmrStmt>
    <Stmt>
      <Acct><Id><IBAN>XX00EXAMPLE0000000001</IBAN></Id></Acct>
      <Ntry>
        <Amt Ccy="EUR">120.50</Amt><CdtDbtInd>CRDT</CdtDbtInd><ValDt><Dt>2024-05-02</Dt></ValDt>
        <NtryDtls><TxDtls><RmtInf><Ustrd>Invoice 17</Ustrd><Ustrd>and 18</Ustrd></RmtInf></TxDtls></NtryDtls>
      </Ntry>
      <Ntry><Amt Ccy="EUR">9.90</Amt><CdtDbtInd>DBIT</CdtDbtInd><ValDt><Dt>2024-05-03</Dt></ValDt></Ntry>
    </Stmt>
  </BkToCstmrStmt>
</Document>
